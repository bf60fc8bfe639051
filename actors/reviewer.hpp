#pragma once

#include "actors/role_actor.hpp"
#include "runtime/attempt/steps/review.hpp"

namespace tgrun {

using ReviewerHandle = RoleHandle<ReviewResult, ReviewOrder>;

/// Asks a fresh worker for one verdict, on a copy of the work that the worker may only read. It shares
/// nothing with the executor.
class Reviewer final : public RoleActor<ReviewerHandle, ReviewOrder, ReviewResult> {
 public:
  using RoleActor::RoleActor;

  [[nodiscard]] const char* name() const override { return "reviewer"; }
  behavior_type make_behavior() override;
};

}  // namespace tgrun
