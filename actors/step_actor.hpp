#pragma once

#include <stop_token>

#include "actors/actor.hpp"
#include "actors/run_context.hpp"
#include "runtime/attempt/steps/perform.hpp"

namespace tgrun {

using ReportTaker = Takes<StepReport>;
using StepHandle = Takes<StepReport, CutShort, LookDue, CallDecided>;

/// An executor, a gate or a reviewer: fresh for one dispatch, and the owner of its processes. Its exit, for
/// whatever reason, ends them. What the roles do differently is in runtime/attempt/steps.
class StepActor final : public Actor<StepHandle> {
 public:
  StepActor(caf::actor_config& config, StepOrder order, std::weak_ptr<TaskScope> scope, ReportTaker task);

  [[nodiscard]] const char* name() const override { return name_; }
  behavior_type make_behavior() override;
  void on_exit() override;

 private:
  void begin();

  const char* name_;
  StepOrder order_;
  std::weak_ptr<TaskScope> scope_;
  ReportTaker task_;
  std::stop_source stop_;
  StepControls controls_;
};

}  // namespace tgrun
