#include "runtime/core/state/dependants.hpp"

#include <unordered_set>

#include "runtime/core/graph/reach.hpp"
#include "runtime/core/state/fan_out.hpp"

namespace tgrun {
namespace {

/// The tasks for the same item in the fan-outs that follow this item's.
std::vector<TaskIndex> later_stages_of(const RunState& state, TaskIndex item) {
  std::vector<TaskIndex> later;
  if (const auto fan_out = fan_out_of(state, item)) {
    std::ranges::copy_if(state.graph.dependants(*fan_out), std::back_inserter(later), [&](TaskIndex other) {
      return state.tasks[other].current() != nullptr && state.spec(other).has_item_of(state.spec(item));
    });
  }
  return later;
}

/// A change to a list or to one item passes through fan-outs and spares their other items. Once it has come
/// to any other task, it reaches all that lies below that.
std::vector<TaskIndex> dependants_with_work(const RunState& state, std::vector<TaskIndex> narrow) {
  const auto has_work = [&](TaskIndex task) { return state.tasks[task].current() != nullptr; };
  const auto given = static_cast<std::ptrdiff_t>(narrow.size());
  std::unordered_set<TaskIndex> seen;
  std::vector<TaskIndex> wide;
  for (std::size_t next = 0; next < narrow.size(); ++next) {
    const TaskIndex task = narrow[next];
    for (const TaskIndex other : state.graph.dependants(task)) {
      if (!has_work(other) || is_only_listed_by(state.spec(other), state.graph.id(task))) continue;
      if (!state.spec(other).is_fan_out()) {
        wide.push_back(other);
      } else if (seen.insert(other).second) {
        narrow.push_back(other);
      }
    }
    std::ranges::copy_if(later_stages_of(state, task), std::back_inserter(narrow),
                         [&](TaskIndex other) { return seen.insert(other).second; });
  }
  std::ranges::copy(descendants(state.graph, wide, has_work), std::back_inserter(wide));
  wide.insert(wide.end(), narrow.begin() + given, narrow.end());
  return wide;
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

bool was_named_to_skip(const RunState& state, TaskIndex task) {
  return state.is_set_aside(task) && state.tasks[task].cause == state.graph.id(task);
}

bool has_failed(const RunState& state, TaskIndex task) {
  return state.graph.status(task) == TaskStatus::failed;
}

/// Records a `Hold` for each task below a culprit that `is_free`. It may lie behind tasks that are held
/// already.
template <class Hold>
Result<> hold_below(Recorder& recorder, const auto& is_culprit, const auto& is_free) {
  const RunState& state = recorder.state();
  PerTask<bool> seen(state.tasks.size());
  const auto first_visit = [&](TaskIndex task) { return !seen[task] && (seen[task] = true); };
  for (const TaskIndex culprit : state.graph.tasks()) {
    if (!is_culprit(state, culprit)) continue;
    for (const TaskIndex task : descendants(state.graph, {culprit}, first_visit)) {
      if (is_free(task))
        TGRUN_TRY(recorder.record(Event{Hold{state.graph.id(culprit)}, state.graph.id(task)}));
    }
  }
  return {};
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

bool all_above_are_done(const RunState& state, TaskIndex task) {
  const auto above = with_ancestors(state.graph, {task});
  return std::ranges::all_of(state.graph.tasks(), [&](TaskIndex other) {
    return !above[other] || other == task || state.graph.status(other) == TaskStatus::done;
  });
}

Result<> record_holds(Recorder& recorder) {
  const RunState& state = recorder.state();
  TGRUN_TRY(hold_below<TaskSkipped>(recorder, was_named_to_skip, [&](TaskIndex task) {
    return state.graph.status(task) != TaskStatus::done && !has_failed(state, task) &&
           !state.is_set_aside(task);
  }));
  return hold_below<TaskBlocked>(
      recorder, has_failed, [&](TaskIndex task) { return state.graph.status(task) == TaskStatus::pending; });
}

Result<> record_releases(Recorder& recorder, bool plan_changed) {
  const RunState& state = recorder.state();
  for (const TaskIndex task : state.graph.tasks()) {
    const bool is_blocked = state.graph.status(task) == TaskStatus::blocked;
    if (!is_blocked && (!state.is_set_aside(task) || was_named_to_skip(state, task))) continue;
    const auto culprit = state.graph.find(state.tasks[task].cause);
    if (plan_changed || !culprit || state.spec(*culprit).is_unlisted() ||
        !(is_blocked ? has_failed : was_named_to_skip)(state, *culprit))
      TGRUN_TRY(recorder.record(Event{TaskReopened{}, state.graph.id(task)}));
  }
  return {};
}

}  // namespace tgrun
