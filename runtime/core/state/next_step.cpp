#include "runtime/core/state/next_step.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/dependants.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/fallback.hpp"
#include "runtime/core/state/probes.hpp"
#include "runtime/core/state/rebuild.hpp"
#include "runtime/core/state/standing.hpp"
#include "runtime/core/state/verified.hpp"

namespace tgrun {
namespace {

StepStarted start_of(const RunState& state, TaskIndex task, const Standing& standing, Timestamp now) {
  const TaskSpec& spec = state.spec(task);
  const Attempt& attempt = state.tasks[task].attempts.back();
  StepStarted step{.role = *standing.needs,
                   .dispatch = DispatchId{std::to_underlying(state.last_dispatch) + 1},
                   .contract = state.tasks[task].contract.text(),
                   .check = standing.check().check.run,
                   .commit = standing.commit};
  const bool needs_worker = step.role == Role::executor && !spec.prompt.empty() && !spec.is_fan_out() &&
                            !attempt.is_supplied && !attempt.keeps_work();
  if (needs_worker) step.worker = state.plan->worker_of(spec, state.tasks[task].turn());
  if (step.role == Role::reviewer)
    step.worker = state.plan->reviewers_of(spec, state.tasks[task].turn()).at(standing.seat);
  step.worker = available_worker(state, step.worker, now);
  return step;
}

/// Whether it has no work, and the setup or a service keeps it from starting on a base that the run has left.
bool is_stuck_on_former_base(const RunState& state, const Attempt& attempt) {
  if (!began_on_former_base(state, attempt) || attempt.last(Role::executor) != nullptr) return false;
  const auto could_not_start = [](const StepRecord& step) {
    return step.lost && (has_failed_in_setup(*step.result) || has_failed_in_service(*step.result));
  };
  // An executor that has earlier work gets to mend those, at the latest when it is repeated.
  return std::ranges::all_of(attempt.steps | std::views::reverse | std::views::take(2), could_not_start) &&
         (attempt.steps.back().role == Role::executor || attempt.checkpoint() == attempt.base());
}

/// Why the task cannot go on although its executor is not at fault; empty if it can.
std::string dead_end(const TaskState& task, const Attempt& attempt) {
  if (task.has_vacuous_check) {
    const StepRecord& step = *attempt.last(Role::red_check);
    return fmt::format("the check `{}` must fail first, but {} before any work, so it proves nothing",
                       step.check->run, step.result->exit.timed_out ? "it timed out" : "it already passes");
  }
  if (task.unclear_reviews >= max_unclear_reviews) {
    const auto is_unclear = [](const StepRecord& step) {
      return step.role == Role::reviewer && step.finished() && !step.result->verdict;
    };
    return fmt::format(
        "no verdict in {} reviews; the last time {}", task.unclear_reviews,
        describe_failure(*std::ranges::find_if(attempt.steps.rbegin(), attempt.steps.rend(), is_unclear)));
  }
  if (task.setbacks_in_a_row < max_setbacks_in_a_row) return {};
  return fmt::format("its {} step came to nothing {} times in a row; the last time: {}",
                     name_of(attempt.steps.back().role), task.setbacks_in_a_row,
                     describe_failure(attempt.steps.back()));
}

}  // namespace

std::vector<Event> next_events(const RunState& state, TaskIndex task, Timestamp now) {
  const TaskSpec& spec = state.spec(task);
  const TaskState& progress = state.tasks[task];
  const auto number = static_cast<std::uint32_t>(progress.attempts.size());
  const auto fail = [&](std::string cause) {
    auto events = blocking_events(state, task);
    events.insert(events.begin(), {TaskFailed{std::move(cause)}, spec.id, number});
    return events;
  };

  if (const auto closing = at_closing_gate(state, task))
    return {{start_of(state, task, *closing, now), spec.id, number}};
  const Attempt* attempt = progress.open_attempt();
  if (attempt == nullptr) {
    if (progress.charged_attempts >= spec.max_attempts) return fail(progress.attempts.back().failure);
    if (progress.failed_landings_in_a_row >= max_setbacks_in_a_row) {
      return fail(fmt::format("it could not land {} times in a row; the last time: {}",
                              progress.failed_landings_in_a_row, progress.attempts.back().failure));
    }
    auto events = progress.keeps_dependants()
                      ? std::vector<Event>()
                      : discard_dependants(state, {task}, fmt::format("{} is done again", spec.id));
    events.push_back({AttemptStarted{}, spec.id, number + 1});
    return events;
  }

  if (is_stuck_on_former_base(state, *attempt))
    return discard_with_dependants(state, {task}, "it could not start on the old base");

  if (is_gate_stuck_on_former_base(state, *attempt))
    return {{AttemptFailed{"a service does not start on the old base, so its work moves to the new one"},
             spec.id, number}};

  const Standing standing = standing_of(state, task);
  if (attempt->details->is_red_on_own_work) return fail(describe_red_on_own_work(*standing.refuted_by));
  if (standing.refuted_by != nullptr && standing.refuted_by->result->is_beyond_work) {
    if (!began_on_former_base(state, *attempt)) return fail(describe_obstacle(*standing.refuted_by));
    return {{AttemptFailed{"its check cannot pass on the old base, so its work moves to the new one"},
             spec.id, number}};
  }
  if (standing.refuted_by != nullptr) {
    const std::string cause =
        standing.doubt.empty() ? describe_failure(*standing.refuted_by) : describe_doubt(standing.doubt);
    return {{AttemptFailed{cause}, spec.id, number}};
  }
  if (standing.asks) return {{QuestionAsked{std::string(attempt->question())}, spec.id, number}};
  if (standing.needs_approval) return {{ApprovalAsked{}, spec.id, number}};
  if (!standing.needs) {
    return {{TaskDone{progress.contract.text(), flaw_in_proof(state, task).empty(), attempt->landed()},
             spec.id, number}};
  }
  if (std::string cause = dead_end(progress, *attempt); !cause.empty()) return fail(std::move(cause));
  return {{start_of(state, task, standing, now), spec.id, number}};
}

std::optional<Event> next_review(const RunState& state, TaskIndex task, Timestamp now) {
  const StepRecord* running = state.tasks[task].running_step();
  if (running == nullptr || running->role != Role::reviewer || running->weighs_doubt) return std::nullopt;
  const Standing standing = standing_of(state, task);
  if (standing.needs != Role::reviewer || standing.awaits_reviews) return std::nullopt;
  return Event{start_of(state, task, standing, now), state.graph.id(task),
               state.tasks[task].attempts.back().number};
}

bool wants_to_land(const RunState& state, TaskIndex task) {
  if (!state.has_branch() || state.tasks[task].open_attempt() == nullptr ||
      !state.spec(task).options->red_until.empty() || state.spec(task).is_fan_out())
    return false;
  const Standing standing = standing_of(state, task);
  return standing.proven() || (standing.needs && is_landing(*standing.needs));
}

std::string next_worker(const RunState& state, TaskIndex task) {
  const TaskSpec& spec = state.spec(task);
  const TaskState& progress = state.tasks[task];
  if ((spec.prompt.empty() && !spec.require_review) || spec.is_fan_out()) return {};
  const Attempt* attempt = progress.open_attempt();
  const Standing standing = attempt == nullptr ? Standing{Role::executor} : standing_of(state, task);
  const auto needs = standing.needs;
  // A task that is about to fail must not wait for a worker first.
  if (attempt == nullptr ? progress.charged_attempts >= spec.max_attempts
                         : !dead_end(progress, *attempt).empty())
    return {};
  if (needs == Role::reviewer) return state.plan->reviewers_of(spec, progress.turn()).at(standing.seat);
  const bool executes = needs && !follows_executor(*needs) && !spec.prompt.empty() &&
                        progress.supplied->empty() && (attempt == nullptr || !attempt->keeps_work());
  return executes ? state.plan->worker_of(spec, progress.turn()) : "";
}

std::string describe_red_base(const RunState& state) {
  const StepRecord& step = state.tasks[*state.graph.find(state.branch.red_base)].attempts.back().steps.back();
  std::string_view fault = step.check->is_trial ? "a check cannot start" : "the plan's validation is red";
  std::string cause = describe_failure(step);
  if (const bool is_setup = has_failed_in_setup(*step.result);
      is_setup || has_failed_in_service(*step.result)) {
    fault = is_setup ? "the setup fails" : "a service fails";
    cause = with_advice(step.result->failure, step.result->advice);
  }
  if (state.work_has_started) return fmt::format("{} on the new base: {}", fault, cause);
  return fmt::format("{} before any work, so nothing {}was spent: {}", fault, state.planning ? "more " : "",
                     cause);
}

RunStatus final_status(const RunState& state) {
  const Progress& progress = state.graph.progress();
  if (progress.of(TaskStatus::done) + progress.of(TaskStatus::skipped) == progress.total)
    return closing_verdict(state).status;
  const bool only_waits = progress.of(TaskStatus::waiting) > 0 && progress.of(TaskStatus::failed) == 0;
  return only_waits ? RunStatus::waiting : RunStatus::failed;
}

}  // namespace tgrun
