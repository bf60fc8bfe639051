#include "actors/executor.hpp"

namespace tgrun {

Executor::behavior_type Executor::make_behavior() {
  return handlers(
      [this](ExecutorOrder& order) {
        const Dispatch dispatch = order.dispatch;
        const bool is_callback = dispatch.plan->is_callback(order.worker.name);
        begin(std::move(order), dispatch, is_callback);
      },
      [this](CallDecided& decided) { pass_on(std::move(decided)); },
      [this](Report<ExecutorResult>& judged) {
        report(std::move(judged));
        quit();
      });
}

}  // namespace tgrun
