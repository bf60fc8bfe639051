#include "runtime/core/state/opening.hpp"

#include <fmt/format.h>

#include "runtime/core/state/budget.hpp"
#include "runtime/core/state/caller_input.hpp"
#include "runtime/core/state/dependants.hpp"
#include "runtime/core/state/item_steering.hpp"
#include "runtime/core/state/plan_edit.hpp"
#include "runtime/core/state/steer.hpp"

namespace tgrun {
namespace {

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
    for (const TaskIndex task : state.graph.tasks()) {
      if (!edit.graph.find(state.graph.id(task)) && state.tasks[task].has_ever_landed())
        set.dropped.push_back(state.graph.id(task));
    }
  }
  return recorder.record(Event{std::move(set)});
}

/// A retry or an answer does not start the tasks that the run before it was told to leave out.
std::vector<std::string> selection(const RunState& state, const Opening& opening) {
  auto only = opening.retry;
  if (opening.answer && state.graph.find(opening.answer->task)) only.push_back(opening.answer->task);
  if (!opening.only.empty() || only.empty() || state.only.empty()) return opening.only;
  std::ranges::copy_if(state.only, std::back_inserter(only),
                       [&](const std::string& id) { return state.graph.find(id).has_value(); });
  return only;
}

Result<> reopen_failed_tasks(Recorder& recorder) {
  const RunState& state = recorder.state();
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.graph.status(task) == TaskStatus::failed && !state.tasks[task].is_cancelled)
      TGRUN_TRY(recorder.record(Event{TaskReopened{}, state.graph.id(task)}));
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
  return recorder.record(Event{RunEnded{.cause = "its engine stopped without a word", .is_late = true}});
}

Result<> record_opening(Recorder& recorder, const Opening& opening) {
  const RunState& state = recorder.state();
  TGRUN_TRY(record_interruption(recorder));
  if (opening.keeps_guards) TGRUN_TRY(check_guards_are_kept(state, *opening.plan));
  if (opening.planning) TGRUN_TRY(recorder.record(Event{*opening.planning}));
  // An edit of the plan may put an end to the question, and the answer is still the later word.
  std::vector<Steering> answers;
  if (opening.answer)
    answers = spread_over_items(
        state, {.verb = Steering::Verb::answer, .task = opening.answer->task, .text = opening.answer->text});
  for (const Steering& answer : answers)
    TGRUN_TRY(check_answer(state, TGRUN_TRY(state.find_task(answer.task)), answer.text));
  const auto seq_before_plan = state.seq;
  TGRUN_TRY(record_plan(recorder, opening.plan));
  const bool plan_changed = state.seq != seq_before_plan;

  for (const Steering& answer : answers)
    TGRUN_TRY(record_answer(recorder, {answer.task, answer.text}, opening.keeps_guards));
  for (const std::string& id : opening.only) {
    if (const auto task = state.find_task(id); !task) return std::unexpected(task.error());
  }
  if (opening.base) TGRUN_TRY(recorder.record(Event{*opening.base}));
  for (const std::string& id : opening.retry) {
    TGRUN_TRY(record_retry(recorder, {.verb = Steering::Verb::retry,
                                      .task = id,
                                      .text = opening.note,
                                      .commit = opening.supplied,
                                      .is_from_model = opening.keeps_guards}));
  }
  for (const std::string& id : opening.drop) {
    const Steering drop{.verb = Steering::Verb::drop, .task = id, .is_from_model = opening.keeps_guards};
    TGRUN_TRY(check_steering(state, drop));
    TGRUN_TRY(record_steering(recorder, drop, false));
  }
  if (opening.rebase) TGRUN_TRY(recorder.record(Event{RebaseAsked{*opening.rebase}}));
  if (opening.submission) {
    TGRUN_TRY(record_submission(recorder, opening.submission->task, opening.submission->report));
  } else if (opening.retry.empty() && !opening.answer && !opening.is_for_branch) {
    TGRUN_TRY(reopen_failed_tasks(recorder));
  }
  if (opening.lifts_pause && state.is_paused) TGRUN_TRY(recorder.record(Event{PauseLifted{}}));
  TGRUN_TRY(record_releases(recorder, plan_changed));
  const auto default_budget = opening.budget_usd ? std::nullopt : default_budget_of(state);
  TGRUN_TRY(recorder.record(
      Event{RunStarted{opening.max_workers, selection(state, opening), opening.allow_red_base,
                       opening.has_sandbox, opening.budget_usd, opening.on, opening.submission.has_value(),
                       proof_rules, default_budget, opening.unpriced, opening.is_for_branch}}));
  return record_holds(recorder);
}

}  // namespace tgrun
