#include "runtime/assist/forge/progress.hpp"

#include <algorithm>

#include "runtime/core/state/closing_gate.hpp"

namespace tgrun {

std::string why_unfinished(const RunState& state) {
  const auto any_task = [&](const auto& holds) { return std::ranges::any_of(state.graph.tasks(), holds); };
  if (state.status == RunStatus::running) return "the run is still going";
  if (any_task([&](TaskIndex task) { return state.graph.status(task) == TaskStatus::failed; }))
    return "a task has failed";
  if (any_task([&](TaskIndex task) { return state.is_open(task); })) return "the run is unfinished";
  if (any_task([&](TaskIndex task) {
        return state.graph.status(task) == TaskStatus::done && breach_of(state, task);
      }))
    return "a check is red on the run's last tree";
  return closing_verdict(state).status == RunStatus::done ? "" : "the closing gate has not finished";
}

bool has_follow_up_to_finish(const RunState& state) {
  if (state.status == RunStatus::running || state.is_paused ||
      std::ranges::none_of(state.plan->tasks, is_follow_up))
    return false;
  const auto needs_person = [&](TaskIndex task) {
    return state.graph.status(task) == TaskStatus::failed || state.waits_for_answer(task);
  };
  if (std::ranges::any_of(state.graph.tasks(), needs_person)) return false;
  const auto is_to_do = [&](TaskIndex task) { return is_follow_up(state.spec(task)) && state.is_open(task); };
  return std::ranges::any_of(state.graph.tasks(), is_to_do) || state.status == RunStatus::interrupted ||
         closing_verdict(state).status == RunStatus::interrupted;
}

}  // namespace tgrun
