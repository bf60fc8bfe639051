#pragma once

#include <chrono>
#include <ctime>

namespace tgrun {

[[nodiscard]] inline std::tm local_time(std::chrono::system_clock::time_point moment) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(moment);
  std::tm local{};
  ::localtime_r(&seconds, &local);
  return local;
}

}  // namespace tgrun
