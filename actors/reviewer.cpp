#include "actors/reviewer.hpp"

namespace tgrun {

Reviewer::behavior_type Reviewer::make_behavior() {
  return handlers(
      [this](ReviewOrder& order) {
        const Dispatch dispatch = order.dispatch;
        const bool is_callback = dispatch.plan->is_callback(order.worker.name);
        begin(std::move(order), dispatch, is_callback);
      },
      [this](Report<ReviewResult>& judged) {
        report(std::move(judged));
        quit();
      });
}

}  // namespace tgrun
