#pragma once

#include "actors/role_actor.hpp"
#include "runtime/attempt/steps/check.hpp"

namespace tgrun {

using GateHandle = RoleHandle<CheckResult, GateOrder, NextCheck>;

/// Runs a list of checks in one tree: for a task, a landing, `verify` and `doctor` alike.
///
/// It reports each check and waits for NextCheck, since a run logs the start of each first. Meanwhile it
/// holds its slot, as one check may build for the next. It quits after the last, or when it is dismissed.
class Gate final : public RoleActor<GateHandle, GateOrder, CheckResult> {
 public:
  using RoleActor::RoleActor;

  [[nodiscard]] const char* name() const override { return "gate"; }
  behavior_type make_behavior() override;
  void on_exit() override;

 private:
  void run_check(GateOrder order);
  [[nodiscard]] bool keeps_lease(bool has_result) const override;

  std::shared_ptr<Lease> slot_;  ///< Between two checks.
};

}  // namespace tgrun
