#include "runtime/core/state/item_steering.hpp"

#include <algorithm>

#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/standing.hpp"

namespace tgrun {
namespace {

bool awaits_retry(const RunState& state, TaskIndex task) {
  return state.graph.status(task) == TaskStatus::failed || state.waits_for_answer(task) ||
         (state.is_set_aside(task) && state.tasks[task].cause == state.graph.id(task));
}

bool is_concerned(const RunState& state, TaskIndex task, Steering::Verb verb) {
  using enum Steering::Verb;
  const TaskStatus status = state.graph.status(task);
  switch (verb) {
    case retry: return awaits_retry(state, task);
    case cancel: return !has_ended(status);
    case skip: return status != TaskStatus::done;
    case drop: return true;
    case answer: return state.waits_for_answer(task);
    case approve:
    case reject: return needs_approval(state, task);
    case pause:
    case resume:
    case add:
    case submit:
    case edit:
    case summarize: return false;
  }
  std::unreachable();
}

}  // namespace

std::vector<Steering> spread_over_items(const RunState& state, const Steering& steering) {
  const auto fan_out = state.graph.find(steering.task);
  if (!fan_out || !state.spec(*fan_out).is_fan_out() || !steering.commit.empty()) return {steering};
  auto tasks = items_of(state, *fan_out);
  tasks.insert(tasks.begin(), *fan_out);
  const bool redoes_all =
      steering.verb == Steering::Verb::retry && state.graph.status(*fan_out) == TaskStatus::done;
  std::vector<Steering> spread;
  for (const TaskIndex task : tasks) {
    if (redoes_all || is_concerned(state, task, steering.verb))
      spread.emplace_back(steering).task = state.graph.id(task);
  }
  return spread.empty() ? std::vector{steering} : spread;
}

}  // namespace tgrun
