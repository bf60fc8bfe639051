#include "runtime/core/state/metrics.hpp"

#include <algorithm>

namespace tgrun {

Metrics Metrics::of(const RunState& state) {
  Metrics metrics{.wall = wall_time_at(state, Timestamp::max()),
                  .work_of = PerTask<Duration>(state.tasks.size())};
  for (const TaskIndex task : state.graph.tasks()) {
    for (const Attempt& attempt : state.tasks[task].attempts) {
      for (const StepRecord& step : attempt.steps) {
        const Duration took = std::max(end_of(state, step) - step.started, Duration());
        metrics.work_of[task] += took;
        metrics.work += took;
        if (!step.worker.empty()) metrics.agent += took;
      }
    }
  }
  metrics.critical_path =
      state.graph.critical_path([&](TaskIndex task) { return metrics.work_of[task].count(); });
  std::erase_if(metrics.critical_path, [&](TaskIndex task) { return state.tasks[task].attempts.empty(); });
  for (const TaskIndex task : metrics.critical_path) metrics.critical_work += metrics.work_of[task];
  return metrics;
}

std::optional<double> Metrics::parallelism() const {
  if (wall == Duration()) return std::nullopt;
  return static_cast<double>(work.count()) / static_cast<double>(wall.count());
}

Duration wall_time_at(const RunState& state, Timestamp moment) {
  Duration held{};
  for (const auto& [from, to] : state.periods) held += std::max(std::min(to, moment) - from, Duration());
  return held;
}

Timestamp end_of(const RunState& state, const StepRecord& step) {
  return step.ended.value_or(state.updated);
}

}  // namespace tgrun
