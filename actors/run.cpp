#include "actors/run.hpp"

namespace tgrun {

RunOutcome Run::wait() const {
  outcome_.wait();
  if (subscriber_thread_) {
    const auto caught_up = std::make_shared<std::promise<void>>();
    subscriber_thread_->post([caught_up] { caught_up->set_value(); });
    caught_up->get_future().wait();
  }
  return outcome_.get();
}

}  // namespace tgrun
