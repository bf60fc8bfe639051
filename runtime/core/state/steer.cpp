#include "runtime/core/state/steer.hpp"

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/graph/reach.hpp"
#include "runtime/core/state/caller_input.hpp"
#include "runtime/core/state/dependants.hpp"
#include "runtime/core/state/item_steering.hpp"
#include "runtime/core/state/plan_edit.hpp"
#include "runtime/core/state/rebuild.hpp"
#include "runtime/core/state/standing.hpp"
#include "runtime/core/state/subject.hpp"

namespace tgrun {
namespace {

using enum Steering::Verb;
using Tasks = std::vector<TaskIndex>;

Result<> check_addition(const RunState& state, const Plan& addition) {
  Plan whole = *state.plan;
  whole.extend(addition);
  TGRUN_TRY(PlanEdit::between(state, whole));
  return {};
}

Result<> check_for_run(const RunState& state, const Steering& steering) {
  if (!steering.task.empty())
    return bad_input(fmt::format("that is for the whole run, and cannot name task \"{}\"", steering.task));
  if (steering.verb == add) return check_addition(state, *steering.addition);
  if (steering.verb == summarize) return check_summary(state, steering.text);
  if (state.status != RunStatus::running)
    return bad_input(fmt::format("run {} is not running; it is {}", state.id, name_of(state.status)));
  if (steering.verb == resume && !state.is_paused) {
    return cannot_go_on(fmt::format(
        "run {0} is already running, and is not paused. Watch it with `tgrun wait --run {0}`.", state.id));
  }
  return {};
}

Result<> check_retry(const RunState& state, TaskIndex task, const Steering& retry) {
  const std::string& culprit = state.tasks[task].cause;
  const TaskStatus status = state.graph.status(task);
  if (status == TaskStatus::blocked || (state.is_set_aside(task) && culprit != retry.task)) {
    const char* set_aside = state.is_dropped(task) ? "dropped with" : "skipped with";
    return bad_input(fmt::format(R"(task "{}" is {} "{}"; retry that one)", retry.task,
                                 status == TaskStatus::blocked ? "blocked by" : set_aside, culprit));
  }
  if (const std::string& other = state.spec(task).options->red_until;
      !other.empty() && !state.commit_of(task).empty()) {
    return bad_input(
        fmt::format("the tests of task \"{0}\" have landed with \"{1}\", so they cannot be red again. Retry "
                    "\"{1}\", or add a "
                    "task for more tests.",
                    retry.task, other));
  }
  if (!retry.commit.empty() && state.spec(task).is_fan_out())
    return bad_input(fmt::format(
        "--from: task \"{}\" has \"for_each\", so name the item that the commit is for", retry.task));
  if (!retry.commit.empty() && !state.spec(task).options->artifacts.empty()) {
    return bad_input(fmt::format(
        "--from: task \"{}\" has artifacts, which a commit cannot bring. Use --note.", retry.task));
  }
  if (state.status != RunStatus::running) return {};
  if (state.tasks[task].is_left_out)
    return bad_input(
        fmt::format("--only has left task \"{}\" out; retry it when the run has ended", retry.task));
  if (has_ended(status) || state.waits_for_answer(task)) return {};
  return bad_input(fmt::format("task \"{}\" is still {}; cancel it first", retry.task, name_of(status)));
}

Result<> check_drop(const RunState& state, const Steering& drop) {
  if (drop.is_from_model) return bad_input("only a person can drop a task");
  if (state.has_branch()) return {};
  return bad_input(
      "in shared isolation the work is in the folder itself, so there is no branch to drop it from. `tgrun "
      "restore` takes it back.");
}

Result<> check_decision(const RunState& state, TaskIndex task, const Steering& decision) {
  if (decision.verb == reject && trim(decision.text).empty())
    return bad_input("a rejection needs a reason, which the next attempt is told");
  if (needs_approval(state, task) || state.tasks[task].open_call() != nullptr)
    return check_subject(state, task, decision.subject);
  if (state.waits_for_answer(task))
    return bad_input(
        fmt::format("task \"{}\" has asked a question, and waits for `tgrun answer`", decision.task));
  if (!state.spec(task).approve && state.spec(task).options->tools.empty())
    return bad_input(fmt::format("task \"{}\" does not have `approve: true`", decision.task));
  return bad_input(fmt::format("task \"{}\" does not wait for approval; it is {}", decision.task,
                               name_of(state.graph.status(task))));
}

EventBody decision_on(const RunState& state, TaskIndex task, const Steering& steering) {
  if (const CallHeld* call = state.tasks[task].open_call()) {
    using enum CallDecided::Decision;
    return CallDecided{call->dispatch, call->call, steering.verb == approve ? approved : rejected,
                       steering.text};
  }
  if (steering.verb == reject) return AttemptRejected{steering.text};
  return AttemptApproved{state.tasks[task].contract.text(), state.tasks[task].attempts.back().work()};
}

Result<> retry_one(Recorder& recorder, const Steering& retry) {
  const RunState& state = recorder.state();
  const std::string& id = retry.task;
  const TaskIndex task = TGRUN_TRY(state.find_task(id));
  TGRUN_TRY(check_retry(state, task, retry));
  if (state.graph.status(task) == TaskStatus::done) {
    TGRUN_TRY(recorder.record(discard_with_dependants(state, {task}, id + " is retried")));
  } else if (state.graph.status(task) == TaskStatus::failed || state.is_set_aside(task) ||
             !state.tasks[task].open_question().empty()) {
    TGRUN_TRY(recorder.record(Event{TaskReopened{}, id}));
  }
  // A list that was refused may do this time.
  for (const TaskIndex other : state.graph.dependants(task)) {
    if (state.spec(other).list_source() == id && state.graph.status(other) == TaskStatus::failed &&
        !state.tasks[other].is_cancelled)
      TGRUN_TRY(recorder.record(Event{TaskReopened{}, state.graph.id(other)}));
  }
  // An attempt that went on behind its executor would hear of neither a note nor a commit.
  const Attempt* open = state.tasks[task].open_attempt();
  if (open != nullptr &&
      (!retry.commit.empty() || (!retry.text.empty() && open->last(Role::executor) != nullptr)))
    TGRUN_TRY(recorder.record(discard_with_dependants(state, {task}, id + " is retried")));
  if (!retry.text.empty()) TGRUN_TRY(recorder.record(Event{NoteAdded{retry.text, retry.is_from_model}, id}));
  return retry.commit.empty() ? Result<>() : recorder.record(Event{WorkSupplied{retry.commit}, id});
}

Result<Tasks> check_for_one(const RunState& state, const Steering& steering) {
  const Steering::Verb verb = steering.verb;
  if (verb == pause || verb == resume || verb == add || verb == summarize ||
      (verb == cancel && steering.task.empty())) {
    TGRUN_TRY(check_for_run(state, steering));
    return {};
  }
  const TaskIndex task = TGRUN_TRY(state.find_task(steering.task));
  const TaskStatus status = state.graph.status(task);
  if (verb == retry || verb == drop) {
    TGRUN_TRY(verb == retry ? check_retry(state, task, steering) : check_drop(state, steering));
    auto tasks = descendants(state.graph, {task}, [](TaskIndex /*any*/) { return true; });
    if (verb == drop) tasks.push_back(task);
    return tasks;
  }
  if (verb == approve || verb == reject) {
    TGRUN_TRY(check_decision(state, task, steering));
    if (state.tasks[task].open_call() != nullptr) return {};  // Its step goes on.
  } else if (verb == answer) {
    TGRUN_TRY(check_answer(state, task, steering.text));
  } else if (verb == submit) {
    TGRUN_TRY(check_submission(state, task, steering.text));
  } else if (verb == edit) {
    TGRUN_TRY(check_edit(state, task, steering.edit));
  } else if (verb == cancel ? has_ended(status) : status == TaskStatus::done) {
    const bool could_drop = status == TaskStatus::done && state.has_branch();
    return bad_input(fmt::format("task \"{}\" is {} already{}", steering.task, name_of(status),
                                 could_drop ? "; `tgrun drop` takes its work off the branch" : ""));
  }
  return Tasks{task};
}

/// Without the holds that follow from it.
Result<> record_for_one(Recorder& recorder, const Steering& steering, bool has_sandbox) {
  const RunState& state = recorder.state();
  switch (steering.verb) {
    case pause: return state.is_paused ? Result<>() : recorder.record(Event{RunPaused{}});
    case resume: return recorder.record(Event{PauseLifted{}});
    case approve:
    case reject: {
      const TaskIndex task = TGRUN_TRY(state.find_task(steering.task));
      return recorder.record(
          Event{decision_on(state, task, steering), steering.task, state.tasks[task].attempts.back().number});
    }
    case answer:
      TGRUN_TRY(record_answer(recorder, {steering.task, steering.text}, steering.is_from_model));
      break;
    case summarize: return recorder.record(Event{RunSummarized{steering.text}});
    case edit: TGRUN_TRY(recorder.record(Event{TaskEdited{steering.edit}, steering.task})); break;
    case submit: TGRUN_TRY(record_submission(recorder, steering.task, steering.text)); break;
    case add: TGRUN_TRY(recorder.record(Event{TasksAdded{steering.addition, has_sandbox}})); break;
    case cancel: TGRUN_TRY(recorder.record(Event{TaskCancelled{}, steering.task})); break;
    case skip: TGRUN_TRY(recorder.record(Event{TaskSkipped{}, steering.task})); break;
    case drop: {
      const TaskIndex task = TGRUN_TRY(state.find_task(steering.task));
      TGRUN_TRY(recorder.record(drop_events(state, task)));
      break;
    }
    case retry: TGRUN_TRY(retry_one(recorder, steering)); break;
  }
  return {};
}

}  // namespace

Result<Tasks> check_steering(const RunState& state, const Steering& steering) {
  Tasks tasks;
  for (const Steering& one : spread_over_items(state, steering))
    std::ranges::copy(TGRUN_TRY(check_for_one(state, one)), std::back_inserter(tasks));
  return tasks;
}

Result<> record_steering(Recorder& recorder, const Steering& steering, bool has_sandbox) {
  for (const Steering& one : spread_over_items(recorder.state(), steering))
    TGRUN_TRY(record_for_one(recorder, one, has_sandbox));
  if (steering.verb == retry || steering.verb == submit) TGRUN_TRY(record_releases(recorder, false));
  return record_holds(recorder);
}

Result<> record_retry(Recorder& recorder, const Steering& retry) {
  for (const Steering& one : spread_over_items(recorder.state(), retry)) TGRUN_TRY(retry_one(recorder, one));
  return {};
}

bool is_being_landed(const RunState& state, TaskIndex task) {
  const Branch& branch = state.branch;
  if (!branch.is_in_line(state.graph.id(task))) return false;
  const StepRecord* step = state.tasks[state.graph.find(branch.line.back().task).value()].running_step();
  return step != nullptr && step->role == Role::land;
}

bool is_past_recall(const RunState& state, TaskIndex task) {
  const Attempt* attempt = state.tasks[task].open_attempt();
  return attempt != nullptr && attempt->steps.size() > attempt->landing_from &&
         attempt->steps.back().role == Role::land;
}

bool has_just_landed(const RunState& state, TaskIndex task) {
  return is_past_recall(state, task) && standing_of(state, task).proven();
}

}  // namespace tgrun
