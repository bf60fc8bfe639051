#include "runtime/state/opening.hpp"

#include <fmt/core.h>

#include "runtime/graph/reach.hpp"
#include "runtime/state/knock_on.hpp"
#include "runtime/state/plan_edit.hpp"

namespace tgrun {
namespace {

std::vector<TaskIndex> tasks_that_are(const RunState& state, TaskStatus status) {
  std::vector<TaskIndex> found;
  std::ranges::copy_if(state.graph.tasks(), std::back_inserter(found),
                       [&](TaskIndex task) { return state.graph.status(task) == status; });
  return found;
}

Result<> record_plan(Recorder& recorder, const std::shared_ptr<const Plan>& plan) {
  const RunState& state = recorder.state();
  if (*plan == *state.plan) return {};
  PlanSet set{.plan = plan};
  if (!state.tasks.empty()) {
    const PlanEdit edit = TGRUN_TRY(PlanEdit::between(state, *plan));
    for (const TaskIndex task : edit.graph.tasks()) {
      if (edit.effects[task] == PlanEdit::Effect::redo) set.redo.push_back(edit.graph.id(task));
      if (edit.effects[task] == PlanEdit::Effect::regate) set.regate.push_back(edit.graph.id(task));
    }
  }
  return recorder.record(Event{std::move(set)});
}

/// A retry does not start the tasks that the run before it was told to leave out.
std::vector<std::string> selection(const RunState& state, const Opening& opening) {
  if (!opening.only.empty() || opening.retry.empty() || state.only.empty()) return opening.only;
  auto only = opening.retry;
  std::ranges::copy_if(state.only, std::back_inserter(only),
                       [&](const std::string& id) { return state.graph.find(id).has_value(); });
  return only;
}

Result<> reopen(Recorder& recorder, TaskIndex task) {
  return recorder.record(Event{TaskReopened{}, recorder.state().graph.id(task)});
}

Result<> record_retry(Recorder& recorder, const std::string& id) {
  const RunState& state = recorder.state();
  const TaskIndex task = TGRUN_TRY(state.find_task(id));
  switch (state.graph.status(task)) {
    case TaskStatus::failed: return reopen(recorder, task);
    case TaskStatus::done: return recorder.record(discard_with_dependants(state, {task}, id + " is retried"));
    case TaskStatus::blocked:
      return bad_input(
          fmt::format(R"(task "{}" is blocked by "{}"; retry that one)", id, state.tasks[task].cause));
    default: return {};
  }
}

Result<> record_help(Recorder& recorder, const std::string& id, const Opening& opening) {
  if (!opening.note.empty()) TGRUN_TRY(recorder.record(Event{NoteAdded{opening.note}, id}));
  if (opening.supplied.empty()) return {};
  const TaskIndex task = TGRUN_TRY(recorder.state().find_task(id));
  if (recorder.state().tasks[task].open_attempt() != nullptr) {
    TGRUN_TRY(
        recorder.record(discard_with_dependants(recorder.state(), {task}, "a commit is supplied for " + id)));
  }
  return recorder.record(Event{WorkSupplied{opening.supplied}, id});
}

/// Frees the blocked tasks whose culprit is no longer failed, or no longer among their dependencies.
Result<> record_unblocking(Recorder& recorder, bool plan_changed) {
  const RunState& state = recorder.state();
  for (const TaskIndex task : tasks_that_are(state, TaskStatus::blocked)) {
    const auto culprit = state.graph.find(state.tasks[task].cause);
    const bool holds = !plan_changed && culprit && state.graph.status(*culprit) == TaskStatus::failed;
    if (!holds) TGRUN_TRY(reopen(recorder, task));
  }
  return {};
}

/// Blocks what still depends on a failed task. That may lie behind tasks which are blocked already.
Result<> record_blocking(Recorder& recorder) {
  const RunState& state = recorder.state();
  PerTask<bool> seen(state.tasks.size());
  const auto first_visit = [&](TaskIndex task) { return !seen[task] && (seen[task] = true); };
  for (const TaskIndex failed : tasks_that_are(state, TaskStatus::failed)) {
    for (const TaskIndex task : descendants(state.graph, {failed}, first_visit)) {
      if (state.graph.status(task) != TaskStatus::pending) continue;
      TGRUN_TRY(recorder.record(Event{TaskBlocked{state.graph.id(failed)}, state.graph.id(task)}));
    }
  }
  return {};
}

}  // namespace

Result<> check_isolation(const RunState& state, const Plan& plan) {
  if (!state.work_has_started || plan.isolation == state.plan->isolation) return {};
  return bad_input(
      fmt::format("run {0} has {1} isolation, and the plan now has {2}. Set `isolation: {1}`, or start anew "
                  "with --fresh.",
                  state.id, name_of(state.plan->isolation), name_of(plan.isolation)));
}

Result<> record_interruption(Recorder& recorder) {
  if (recorder.state().status != RunStatus::running) return {};
  return recorder.record(Event{RunEnded{RunStatus::interrupted, "its engine stopped without a word"}});
}

Result<> record_opening(Recorder& recorder, const Opening& opening) {
  const RunState& state = recorder.state();
  TGRUN_TRY(record_interruption(recorder));
  const auto seq_before_plan = state.seq;
  TGRUN_TRY(record_plan(recorder, opening.plan));
  const bool plan_changed = state.seq != seq_before_plan;

  for (const std::string& id : opening.only) {
    if (const auto task = state.find_task(id); !task) return std::unexpected(task.error());
  }
  if (opening.base) TGRUN_TRY(recorder.record(Event{*opening.base}));
  for (const std::string& id : opening.retry) {
    TGRUN_TRY(record_retry(recorder, id));
    TGRUN_TRY(record_help(recorder, id, opening));
  }
  if (opening.retry.empty()) {
    for (const TaskIndex task : tasks_that_are(state, TaskStatus::failed)) TGRUN_TRY(reopen(recorder, task));
  }
  TGRUN_TRY(record_unblocking(recorder, plan_changed));
  TGRUN_TRY(
      recorder.record(Event{RunStarted{opening.max_workers, selection(state, opening), opening.allow_red_base,
                                       opening.has_sandbox, opening.budget_usd}}));
  return record_blocking(recorder);
}

}  // namespace tgrun
