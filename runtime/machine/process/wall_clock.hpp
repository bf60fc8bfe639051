#pragma once

#include <algorithm>

#include "messages/ids.hpp"

namespace tgrun {

[[nodiscard]] inline Timestamp wall_clock() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

/// The wall clock, except that it goes on as before when that is set back, so that no wait grows longer. For
/// one thread at a time.
class ForwardClock {
 public:
  Timestamp operator()() {
    const auto wall = std::chrono::system_clock::now();
    const auto steady = std::chrono::steady_clock::now().time_since_epoch();
    origin_ = std::max(origin_, wall - steady);
    return std::chrono::floor<Duration>(origin_ + steady);
  }

 private:
  std::chrono::system_clock::time_point origin_;
};

}  // namespace tgrun
