#include "actors/step_actor.hpp"

#include "runtime/attempt/steps/perform.hpp"

namespace tgrun {

StepActor::StepActor(caf::actor_config& config, StepOrder order, std::weak_ptr<TaskScope> scope,
                     ReportTaker task)
    : Actor(config),
      name_(names_of(Role{}).at(std::to_underlying(order.step.role))),
      order_(std::move(order)),
      scope_(std::move(scope)),
      task_(std::move(task)) {}

StepActor::behavior_type StepActor::make_behavior() {
  begin();
  return {[this](StepReport& report) {
            tell(task_, std::move(report));
            quit();
          },
          [this](CutShort /*cut*/) { stop_.request_stop(); },
          [this](CallDecided& decided) { controls_.decide(std::move(decided)); },
          [this](LookDue /*due*/) { controls_.look(); }};
}

void StepActor::begin() {
  const auto scope = scope_.lock();
  if (!scope) {
    quit();
    return;
  }
  const RunContext& run = scope->run();
  auto report = [scope, self = self(), task = order_.task, dispatch = order_.step.dispatch](StepEnd end) {
    tell(self, StepReport{task, dispatch, std::move(end)});
  };
  auto on_news = [scope](StepNews news) { scope->report(std::move(news)); };

  controls_ =
      perform(Step::of(std::move(order_), run.setting),
              {run.setting.launcher, run.services->steps.get(), run.services->lasting.get()},
              {stop_.get_token(), run.link().kill.get_token()}, {std::move(report), std::move(on_news)});
}

void StepActor::on_exit() {
  stop_.request_stop();
  task_ = nullptr;
}

}  // namespace tgrun
