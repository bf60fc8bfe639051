#include "runtime/core/state/forecast.hpp"

#include "runtime/core/state/metrics.hpp"

namespace tgrun {

Forecast::Forecast(const RunState& earlier) {
  // Coarse, so that chance does not shuffle quick tasks out of the plan's order.
  constexpr Duration grain{50};
  const Metrics metrics = Metrics::of(earlier);
  const auto weight = [&](TaskIndex task) { return 1 + (metrics.work_of[task] / grain); };
  auto ended = earlier.graph.tasks() | std::views::filter([&](TaskIndex task) {
                 return earlier.graph.status(task) == TaskStatus::done ||
                        earlier.graph.status(task) == TaskStatus::failed;
               });
  std::int64_t sum = 0;
  for (const TaskIndex task : ended) sum += weight(task);
  timed_ = static_cast<std::size_t>(std::ranges::distance(ended));
  if (timed_ > 0) usual_ = sum / static_cast<std::int64_t>(timed_);
  for (const TaskIndex task : ended) {
    if (weight(task) != usual_) unusual_[earlier.graph.id(task)] = weight(task);
  }
}

std::int64_t Forecast::weight_of(const std::string& task) const {
  const auto found = unusual_.find(task);
  return found == unusual_.end() ? usual_ : found->second;
}

}  // namespace tgrun
