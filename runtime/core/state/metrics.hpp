#pragma once

#include <optional>
#include <vector>

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// Where a run's time went, as of its last event. Failed and lost steps count, and so do running ones.
struct Metrics {
  Duration wall{};   ///< While an engine held the run, so not the night between a crash and its resume.
  Duration work{};   ///< All steps, added up.
  Duration agent{};  ///< The steps that a worker took, as executor or as reviewer.
  PerTask<Duration> work_of;
  std::vector<TaskIndex> critical_path;  ///< The chain of dependencies with the most work.
  Duration critical_work{};

  [[nodiscard]] static Metrics of(const RunState& state);

  /// How many steps ran at once, on average.
  [[nodiscard]] std::optional<double> parallelism() const;
};

/// How long engines had held the run by that moment.
[[nodiscard]] Duration wall_time_at(const RunState& state, Timestamp moment);

/// A step that has not ended has lasted until the last event.
[[nodiscard]] Timestamp end_of(const RunState& state, const StepRecord& step);

}  // namespace tgrun
