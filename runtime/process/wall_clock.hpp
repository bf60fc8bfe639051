#pragma once

#include "messages/ids.hpp"

namespace tgrun {

[[nodiscard]] inline Timestamp wall_clock() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

}  // namespace tgrun
