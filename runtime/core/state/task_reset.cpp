#include "runtime/core/state/task_reset.hpp"

#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/standing.hpp"

namespace tgrun {

void reset_counts(TaskState& task) {
  task.charged_attempts = 0;
  task.setbacks_in_a_row = 0;
  task.unclear_reviews = 0;
  task.failed_landings_in_a_row = 0;
  task.has_vacuous_check = false;
}

void forget_unfinished_checks(RunState& state, TaskIndex task) {
  if (!state.has_branch() || state.tasks[task].open_attempt() == nullptr) return;
  Attempt& attempt = state.tasks[task].attempts.back();
  const Standing standing = standing_of(state, task);
  const auto needs = standing.needs;
  const bool is_obstructed = standing.refuted_by != nullptr && standing.refuted_by->result->is_beyond_work;
  if (needs == Role::base_check) state.branch.base_checks_passed = 0;
  if (needs == Role::gate || is_obstructed) attempt.proof_from = attempt.steps.size();
  if ((needs && is_landing(*needs)) || attempt.details->is_red_on_own_work) attempt.forget_landing();
  state.branch.drop_from_line(state.graph.id(task));
}

void hold_back_dependants(RunState& state, TaskIndex task) {
  for (const TaskIndex dependant : state.graph.dependants(task)) {
    if (state.waiting<ForProvider>(dependant) != nullptr || state.waits_for_approval(dependant))
      state.graph.set_status(dependant, TaskStatus::pending);
  }
}

void discard_work(RunState& state, TaskIndex task, std::string cause) {
  Attempt& attempt = state.tasks[task].attempts.back();
  attempt.status = Attempt::Status::discarded;
  attempt.details.edit().why_discarded = std::move(cause);
  state.branch.drop_from_line(state.graph.id(task));
  attempt.ended_seq = state.seq + 1;
  state.tasks[task].answers_from.reset();
  state.closing.broken_by.erase(state.graph.id(task));
  state.tasks[task].wait = {};
  reset_counts(state.tasks[task]);
  if (!is_given_up(state.graph.status(task))) state.graph.set_status(task, TaskStatus::pending);
  hold_back_dependants(state, task);
}

void discard_proof(RunState& state, TaskIndex task) {
  Attempt& attempt = state.tasks[task].attempts.back();
  attempt.status = Attempt::Status::open;
  attempt.failure.clear();
  attempt.ended_seq = 0;
  attempt.is_approved = false;
  attempt.details.edit().culprits.clear();
  attempt.details.edit().doubted_checks = 0;
  attempt.proof_from = attempt.steps.size();
  attempt.forget_landing();
  state.branch.drop_from_line(state.graph.id(task));
  reset_counts(state.tasks[task]);
  if (state.graph.status(task) == TaskStatus::done) state.graph.set_status(task, TaskStatus::pending);
}

void drop_question(RunState& state, TaskIndex task) {
  if (state.waits_for_answer(task)) state.graph.set_status(task, TaskStatus::pending);
  if (!state.tasks[task].open_question().empty()) state.tasks[task].wait = {};
}

void interrupt(RunState& state, TaskIndex task, Timestamp when) {
  TaskState& progress = state.tasks[task];
  if (is_active(state.graph.status(task)) && !state.waits_for_answer(task)) {
    progress.call.reset();
    forget_unfinished_checks(state, task);
    state.graph.set_status(task, TaskStatus::pending);
    // Whoever resumes the run asks for another go, as for a failed task.
    progress.setbacks_in_a_row = 0;
  }
  if (progress.running_step() == nullptr) return;
  for (StepRecord& step : progress.attempts.back().steps) {
    if (step.ended) continue;
    step.end(when, state.seq + 1, {.failure = "the run was stopped"});
    step.lost = true;
    if (step.role == Role::executor) note_executor_end(state, task, state.seq + 1);
  }
}

}  // namespace tgrun
