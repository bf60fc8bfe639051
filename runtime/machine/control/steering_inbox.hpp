#pragma once

#include <functional>
#include <mutex>

#include "messages/steering.hpp"

namespace tgrun {

/// Hands steerings from any thread to whoever drives a run, for as long as there is one.
class SteeringInbox {
 public:
  using Taker = std::function<void(Steering, Answer)>;

  /// Once this returns, the taker before it is not called again.
  void hand_to(Taker taker) {
    const std::scoped_lock lock(mutex_);
    taker_ = std::move(taker);
  }

  void steer(Steering steering, Answer answer) {
    const std::scoped_lock lock(mutex_);
    if (taker_) taker_(std::move(steering), std::move(answer));
  }

 private:
  std::mutex mutex_;
  Taker taker_;
};

}  // namespace tgrun
