#include "runtime/state/next_step.hpp"

#include <fmt/core.h>

#include "runtime/state/failure_text.hpp"
#include "runtime/state/knock_on.hpp"

namespace tgrun {
namespace {

StepStarted start_of(const RunState& state, TaskIndex task, const Attempt& attempt, Role role) {
  const Plan& plan = *state.plan;
  const TaskSpec& spec = state.spec(task);
  StepStarted step{.role = role,
                   .dispatch = DispatchId{std::to_underlying(state.last_dispatch) + 1},
                   .contract = state.tasks[task].contract.text()};
  if (role == Role::executor && !spec.prompt.empty()) step.worker = plan.worker_of(spec, attempt.number);
  if (role == Role::reviewer) step.worker = plan.reviewer_of(spec, attempt.number);
  if (role == Role::gate) step.check = plan.gate_of(spec)[attempt.gate().size()].run;
  return step;
}

/// Why the task cannot go on although its executor is not at fault; empty if it can.
std::string dead_end(const TaskState& task, const Attempt& attempt) {
  if (task.unclear_reviews >= max_unclear_reviews) {
    return fmt::format("no verdict in {} reviews; the last time {}", task.unclear_reviews,
                       describe_failure(*attempt.last(Role::reviewer)));
  }
  if (task.setbacks_in_a_row < max_setbacks_in_a_row) return {};
  return fmt::format("its {} step came to nothing {} times in a row; the last time: {}",
                     name_of(attempt.steps.back().role), task.setbacks_in_a_row,
                     describe_failure(attempt.steps.back()));
}

std::optional<Duration> timeout_of(const Plan& plan, const TaskSpec& spec, const Attempt& attempt,
                                   Role role) {
  if (role == Role::executor && spec.prompt.empty()) return spec.timeout;
  const Duration usual = spec.timeout.value_or(default_step_timeout);
  return role == Role::gate ? plan.gate_of(spec)[attempt.gate().size()].timeout.value_or(usual) : usual;
}

/// A retry builds on the attempts before it, so the reviewer is shown the changes of them all.
std::string first_checkpoint(const TaskState& task) {
  for (const Attempt& attempt : task.attempts) {
    if (std::string id = attempt.checkpoint(); !id.empty()) return id;
  }
  return {};
}

}  // namespace

std::vector<Event> next_events(const RunState& state, TaskIndex task) {
  const TaskSpec& spec = state.spec(task);
  const TaskState& progress = state.tasks[task];
  const auto number = static_cast<std::uint32_t>(progress.attempts.size());
  const auto fail = [&](std::string cause) {
    auto events = blocking_events(state, task);
    events.insert(events.begin(), {TaskFailed{std::move(cause)}, spec.id, number});
    return events;
  };

  const Attempt* attempt = progress.open_attempt();
  if (attempt == nullptr) {
    if (progress.charged_attempts >= spec.max_attempts) return fail(progress.attempts.back().failure);
    auto events = discard_dependants(state, {task}, fmt::format("{} is done again", spec.id));
    events.push_back({AttemptStarted{}, spec.id, number + 1});
    return events;
  }

  const Standing standing = standing_of(*attempt, *state.plan, spec);
  if (standing.refuted_by != nullptr) {
    return {{AttemptFailed{describe_failure(*standing.refuted_by)}, spec.id, number}};
  }
  if (!standing.needs) {
    return {{TaskDone{progress.contract.text(), is_verifiable(*state.plan, spec)}, spec.id, number}};
  }
  if (std::string cause = dead_end(progress, *attempt); !cause.empty()) return fail(std::move(cause));
  return {{start_of(state, task, *attempt, *standing.needs), spec.id, number}};
}

StepOrder order_for(const RunState& state, TaskIndex task, std::uint32_t slot) {
  const auto& attempts = state.tasks[task].attempts;
  const Attempt& attempt = attempts.back();
  const StepRecord& step = attempt.steps.back();
  StepOrder order{
      .plan = state.plan,
      .task = task,
      .attempt = attempt.number,
      .slot = slot,
      .step = {.role = step.role, .dispatch = step.dispatch, .worker = step.worker, .check = step.check},
      .timeout = timeout_of(*state.plan, state.spec(task), attempt, step.role)};
  order.is_repeat = attempt.steps.size() > 1 && attempt.steps[attempt.steps.size() - 2].lost;
  if (attempts.size() > 1 && attempts[attempts.size() - 2].status == Attempt::Status::failed) {
    order.feedback = feedback_from(attempts[attempts.size() - 2]);
  }
  if (step.role == Role::reviewer) {
    order.first_checkpoint = first_checkpoint(state.tasks[task]);
    for (const StepRecord* check : attempt.gate()) order.gate.push_back({check->check, check->result});
  }
  return order;
}

RunStatus final_status(const RunState& state) {
  const Progress& progress = state.graph.progress();
  const bool all = progress.of(TaskStatus::done) + progress.of(TaskStatus::skipped) == progress.total;
  return all ? RunStatus::done : RunStatus::failed;
}

}  // namespace tgrun
