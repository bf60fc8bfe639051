#include "runtime/core/state/step_effects.hpp"

#include "runtime/core/state/batch.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/first_rules.hpp"
#include "runtime/core/state/probes.hpp"

namespace tgrun {
namespace {

/// An executor that finds nothing to mend hands in the same tree again.
bool has_failed_on_same_tree(const RunState& state, TaskIndex task, const StepRecord& check) {
  const auto& attempts = state.tasks[task].attempts;
  if (!state.has_branch() || attempts.size() < 2 || !state.spec(task).options->artifacts.empty())
    return false;
  const Attempt& before = attempts[attempts.size() - 2];
  const auto is_it = [&](const StepRecord& culprit) {
    // Between two engines, the user may have mended the machine.
    return culprit.role == Role::gate && culprit.check == check.check && culprit.started >= state.started;
  };
  return std::ranges::any_of(before.details->culprits, is_it) &&
         before.last(Role::executor)->result->tree == attempts.back().last(Role::executor)->result->tree;
}

/// How often this engine has found the check red on the base.
std::ptrdiff_t times_red_on_base(const RunState& state, TaskIndex task, const StepRecord& check) {
  return std::ranges::count_if(state.tasks[task].attempts.back().steps, [&](const StepRecord& step) {
    return step.role == Role::base_check && step.check == check.check && step.started >= state.started &&
           step.finished() && !step.result->succeeded();
  });
}

/// Whether a red check of the base runs again before it stops the run. In a shared folder it would find what
/// its first run has left.
bool may_be_flaky_on_base(const RunState& state, TaskIndex task, const StepRecord& check) {
  const StepResult& result = *check.result;
  const bool is_slow = *check.ended - check.started > std::chrono::minutes(1);
  return state.rules > 3 && state.has_branch() && !check.check->is_trial && !result.exit.timed_out &&
         result.advice.empty() && !has_failed_in_setup(result) && !has_failed_in_service(result) &&
         times_red_on_base(state, task, check) < (is_slow ? 2 : 4);
}

void note_base_check(RunState& state, TaskIndex task, const StepRecord& check) {
  const bool is_green = check.result->succeeded();
  if (is_green) ++state.branch.base_checks_passed;
  if (is_green && times_red_on_base(state, task, check) > 0) state.flaky_checks.insert(check.check->run);
  state.branch.is_base_unchecked &= !state.base_is_cleared();
  if (state.rules > 3 && state.base_is_cleared()) state.closing.searches.clear();
  state.branch.red_base = is_green || may_be_flaky_on_base(state, task, check) ? "" : state.graph.id(task);
}

bool was_red_before(const Attempt& attempt, const StepRecord& probe) {
  return std::ranges::any_of(attempt.gate(Role::probe), [&](const StepRecord* other) {
    return other->commit == probe.commit && other->check == probe.check && other->owner == probe.owner &&
           !other->result->succeeded();
  });
}

void note_merge(RunState& state, TaskIndex task, const StepRecord& merge) {
  note_removed_tests(state, task, merge.ended_seq);
  if (state.rules == 1)
    state.tasks[task].attempts.back().details.edit().landing_checks =
        landing_checks_by_first_rules(state, task);
  if (merge.result->succeeded() && merge.commit == state.branch.end_of_line()) {
    state.branch.line.push_back({state.graph.id(task), merge.result->commit, merge.result->tree,
                                 state.tasks[task].attempts.back().work_to_land()});
  }
}

}  // namespace

void take_effect(RunState& state, TaskIndex task, const StepRecord& step) {
  TaskState& progress = state.tasks[task];
  const StepResult& result = *step.result;
  if (is_check(step.role) && step.role != Role::gate && !step.commit.empty())
    note_baseline(state, task, step, step.commit);
  switch (step.role) {
    case Role::base_check: note_base_check(state, task, step); break;
    case Role::red_check:
      progress.has_vacuous_check = result.succeeded() || result.exit.timed_out;
      if (!progress.has_vacuous_check) progress.seen_red.edit().push_back(step.check->run);
      break;
    case Role::executor:
      progress.supplied = {};
      state.branch.is_base_unchecked = false;
      state.branch.reads_task_name |= result.reads_task_name;
      note_executor_end(state, task, step.ended_seq);
      break;
    case Role::gate:
      if (step.went_well() && has_failed_on_same_tree(state, task, step))
        state.flaky_checks.insert(step.check->run);
      break;
    case Role::survey: plan_probes(state, task); break;
    case Role::probe:
      if (result.succeeded() && was_red_before(progress.attempts.back(), step))
        state.flaky_checks.insert(step.check->run);
      break;
    case Role::merge: note_merge(state, task, step); break;
    case Role::landing_gate:
      state.rules == 1 ? note_landing_check_by_first_rules(state, task, step)
                       : note_landing_check(state, task, step);
      break;
    case Role::land: land_line(state, task); break;
    case Role::closing_gate: note_closing_check(state, task, step); break;
    case Role::checkpoint:
    case Role::reviewer: break;
  }
}

}  // namespace tgrun
