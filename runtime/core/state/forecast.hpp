#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// How long tasks will take, going by an earlier run. It only orders the tasks that are ready.
class Forecast {
 public:
  Forecast() = default;
  explicit Forecast(const RunState& earlier);

  /// At least 1. A task that the earlier run did not finish gets the mean of the others.
  [[nodiscard]] std::int64_t weight_of(const std::string& task) const;

  /// How many tasks the earlier run finished.
  [[nodiscard]] std::size_t timed() const { return timed_; }

 private:
  std::unordered_map<std::string, std::int64_t> unusual_;
  std::int64_t usual_ = 1;
  std::size_t timed_ = 0;
};

}  // namespace tgrun
