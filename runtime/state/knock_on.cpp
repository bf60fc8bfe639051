#include "runtime/state/knock_on.hpp"

#include <unordered_set>

#include "runtime/graph/reach.hpp"

namespace tgrun {
namespace {

std::vector<TaskIndex> dependants_with_work(const RunState& state, const std::vector<TaskIndex>& tasks) {
  return descendants(state.graph, tasks,
                     [&](TaskIndex task) { return state.tasks[task].current() != nullptr; });
}

std::vector<Event> discard(const RunState& state, const std::vector<TaskIndex>& tasks,
                           const std::string& cause) {
  if (tasks.empty()) return {};
  const std::unordered_set chosen(tasks.begin(), tasks.end());
  const auto order = state.graph.order().value_or(tasks);
  std::vector<Event> events;
  for (const TaskIndex task : std::views::reverse(order)) {
    const Attempt* attempt = chosen.contains(task) ? state.tasks[task].current() : nullptr;
    if (attempt != nullptr) events.push_back({WorkDiscarded{cause}, state.graph.id(task), attempt->number});
  }
  return events;
}

}  // namespace

std::vector<Event> blocking_events(const RunState& state, TaskIndex failed) {
  // A done task lies between only where the one that failed was being gated again.
  const auto leads_on = [&](TaskIndex task) {
    return state.graph.status(task) == TaskStatus::pending || state.graph.status(task) == TaskStatus::done;
  };
  std::vector<Event> events;
  for (const TaskIndex task : descendants(state.graph, {failed}, leads_on)) {
    if (state.graph.status(task) == TaskStatus::done) continue;
    events.push_back({TaskBlocked{state.graph.id(failed)}, state.graph.id(task)});
  }
  return events;
}

std::vector<Event> discard_dependants(const RunState& state, const std::vector<TaskIndex>& tasks,
                                      const std::string& cause) {
  return discard(state, dependants_with_work(state, tasks), cause);
}

std::vector<Event> discard_with_dependants(const RunState& state, const std::vector<TaskIndex>& tasks,
                                           const std::string& cause) {
  auto all = dependants_with_work(state, tasks);
  all.insert(all.end(), tasks.begin(), tasks.end());
  return discard(state, all, cause);
}

}  // namespace tgrun
