#pragma once

#include <chrono>

#include <poll.h>
#include <sched.h>

#include "runtime/process/keeper_protocol.hpp"

namespace tgrun::keeper {

/// The next step mostly follows at once, and a core that has gone idle is slow to wake. So the keeper stays
/// awake for a moment, giving way to all that has work to do. On a busy machine that loses it a whole time
/// slice, and it then goes straight to sleep for a while.
class Vigil {
 public:
  [[nodiscard]] std::optional<Order> await_order(const Descriptor& engine) {
    using namespace std::chrono_literals;
    const auto start = Clock::now();
    const auto bedtime = start < busy_until_ ? start : start + 300us;
    pollfd order{engine.get(), POLLIN, 0};
    while (::poll(&order, 1, Clock::now() < bedtime ? 0 : -1) == 0) {
      ::sched_yield();
      if (Clock::now() > start + 2ms) busy_until_ = start + 100ms;
    }
    return receive_order(engine);
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point busy_until_;
};

}  // namespace tgrun::keeper
