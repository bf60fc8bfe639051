#include "runtime/steps/step_environment.hpp"

namespace tgrun {

Result<Environment> step_environment(const StepOrder& order, const RunFolder& folder,
                                     std::span<const Variable> worker_env) {
  const TaskSpec& task = order.spec();
  Environment environment;
  environment.set("PWD", order.plan->workdir);
  environment.set("TGRUN_RUN", folder.id());
  environment.set("TGRUN_TASK", task.id);
  environment.set("TGRUN_ATTEMPT", std::to_string(order.attempt));
  environment.set("TGRUN_ROLE", std::string(name_of(order.step.role)));
  environment.set("TGRUN_SLOT", std::to_string(order.slot));
  environment.set("TGRUN_OUTPUTS", folder.outputs());
  if (order.feedback.empty()) {
    environment.unset("TGRUN_FEEDBACK");  // This tgrun may itself be a task's retry.
  } else {
    environment.set("TGRUN_FEEDBACK", folder.feedback(task.id, order.attempt));
  }
  TGRUN_TRY(environment.apply(order.plan->env_of(task)));
  TGRUN_TRY(environment.apply(worker_env));
  return environment;
}

}  // namespace tgrun
