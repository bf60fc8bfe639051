#include "runtime/attempt/steps/step.hpp"

#include "runtime/attempt/steps/callback_step.hpp"
#include "runtime/attempt/steps/executor_step.hpp"
#include "runtime/attempt/steps/gate_step.hpp"
#include "runtime/attempt/steps/review_step.hpp"
#include "runtime/attempt/steps/workspace_step.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {

std::unique_ptr<Step> Step::of(StepOrder order, const StepSetting& setting) {
  const Role role = order.step.role;
  if (order.is_callback()) return std::make_unique<CallbackStep>(std::move(order), setting);
  if (role == Role::executor) return std::make_unique<ExecutorStep>(std::move(order), setting);
  if (role == Role::reviewer) return std::make_unique<ReviewStep>(std::move(order), setting);
  if (is_check(role)) return std::make_unique<GateStep>(std::move(order), setting);
  return std::make_unique<WorkspaceStep>(std::move(order), setting);
}

StepEnd Step::lost(Fault fault) const {
  constexpr std::size_t max_bytes = 500;
  fault.cause = headline(fault.cause, max_bytes);
  return StepLost{order_.step.role, order_.step.dispatch, std::move(fault), usage()};
}

StepEnd Step::finished(StepResult result) const {
  return StepFinished{order_.step.role, order_.step.dispatch, std::move(result)};
}

}  // namespace tgrun
