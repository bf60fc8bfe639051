#include "actors/task_actor.hpp"

namespace tgrun {

TaskActor::TaskActor(caf::actor_config& config, std::weak_ptr<TaskScope> scope, ReportTaker orchestrator)
    : Actor(config), scope_(std::move(scope)), orchestrator_(std::move(orchestrator)) {}

TaskActor::behavior_type TaskActor::make_behavior() {
  return {[this](StepOrder& order) {
            step_ = spawn<StepActor, caf::linked>(std::move(order), scope_, ReportTaker(self()));
          },
          [this](StepReport& report) { tell(orchestrator_, std::move(report)); },
          [this](CutShort cut) {
            if (step_) tell(step_, cut);
          },
          [this](LookDue due) {
            if (step_) tell(step_, due);
          },
          [this](CallDecided& decided) {
            if (step_) tell(step_, std::move(decided));
          }};
}

void TaskActor::on_exit() {
  dismiss(step_);  // A link does not carry a normal exit.
  step_ = nullptr;
  orchestrator_ = nullptr;
}

}  // namespace tgrun
