#pragma once

#include "actors/role_actor.hpp"
#include "runtime/attempt/steps/execution.hpp"

namespace tgrun {

using ExecutorHandle = RoleHandle<ExecutorResult, ExecutorOrder, CallDecided>;

/// Does a task's work for one dispatch, by its command or by a worker. What it reports is a claim, which
/// proves nothing.
///
/// While it runs, its owner hears of its usage and of tool calls that need a person, whose decision comes
/// back as CallDecided.
class Executor final : public RoleActor<ExecutorHandle, ExecutorOrder, ExecutorResult> {
 public:
  using RoleActor::RoleActor;

  [[nodiscard]] const char* name() const override { return "executor"; }
  behavior_type make_behavior() override;
};

}  // namespace tgrun
