#include "runtime/state/order_for.hpp"

#include <fmt/format.h>

#include "runtime/graph/reach.hpp"
#include "runtime/state/budget.hpp"
#include "runtime/state/failure_text.hpp"
#include "runtime/state/standing.hpp"

namespace tgrun {
namespace {

std::optional<Duration> timeout_of(const StepOrder& order) {
  const TaskSpec& spec = order.owner_spec();
  if (order.step.role == Role::executor && spec.prompt.empty()) return spec.timeout;
  return order.check.timeout.value_or(spec.timeout.value_or(default_step_timeout));
}

/// The attempt before the open one, if that failed.
const Attempt* failed_before(const TaskState& task) {
  const Attempt* before = task.attempts.size() > 1 ? &task.attempts[task.attempts.size() - 2] : nullptr;
  return before != nullptr && before->status == Attempt::Status::failed ? before : nullptr;
}

std::string feedback_for(const TaskState& task, const TaskSpec& spec) {
  const Attempt* failed = failed_before(task);
  std::string text = failed == nullptr ? "" : feedback_from(*failed);
  const StepRecord* start = task.attempts.back().last(Role::checkpoint);
  if (start != nullptr && !start->result->conflicts.empty()) {
    text += fmt::format("\nThe work is carried onto what other tasks have landed. {}: {}\n",
                        spec.prompt.empty() ? "These files conflicted, and are as those tasks left them"
                                            : "Resolve the conflict markers in these files",
                        fmt::join(start->result->conflicts, ", "));
    if (failed != nullptr && !spec.prompt.empty()) {
      text += fmt::format(
          "A binary file, or one that a side deleted, has no markers and is one side's version. "
          "Yours is in the commit {}.\n",
          failed->work());
    }
  }
  for (const std::string& note : *task.notes)
    text += fmt::format("\nA note from the plan's owner: {}\n", note);
  return text;
}

/// A retry builds on the attempts before it, so the reviewer is shown the changes of them all.
std::string first_checkpoint(const TaskState& task) {
  for (const Attempt& attempt : task.attempts) {
    if (std::string id = attempt.checkpoint(); !id.empty()) return id;
  }
  return {};
}

std::string work_to_carry(const TaskState& task) {
  if (task.attempts.back().is_supplied) return *task.supplied;
  const Attempt* failed = failed_before(task);
  return failed != nullptr && failed->landed().empty() ? failed->work() : std::string();
}

void add_worktree_facts(const RunState& state, StepOrder& order) {
  const TaskState& task = state.tasks[order.task];
  const Attempt& attempt = task.attempts.back();
  const Role role = order.step.role;
  order.base = attempt.base();
  order.carried = role == Role::checkpoint ? work_to_carry(task) : attempt.work();
  order.is_supplied = attempt.is_supplied;
  for (const Attempt& any : task.attempts) {
    if (const StepRecord* start = any.last(Role::checkpoint)) {
      std::ranges::copy(start->result->conflicts, std::back_inserter(order.conflicts));
    }
  }
  const std::string_view unreviewed =
      is_verifiable(*state.plan, order.spec()) ? "gate green, no review" : "unverified";
  order.proof = order.spec().require_review ? "PASS" : unreviewed;
  if (!has_process(role) || role == Role::base_check) return;
  order.artifact_tasks = artifact_tasks_for(
      state, role == Role::landing_gate ? gated_at_landing(state, order.task) : std::vector{order.task});
  if (role <= Role::executor) std::erase(order.artifact_tasks, order.spec().id);
}

}  // namespace

StepOrder order_for(const RunState& state, TaskIndex task, std::uint32_t slot) {
  const Attempt& attempt = state.tasks[task].attempts.back();
  const StepRecord& step = attempt.steps.back();
  StepOrder order{
      .plan = state.plan,
      .task = task,
      .attempt = attempt.number,
      .slot = slot,
      .step = {.role = step.role, .dispatch = step.dispatch, .worker = step.worker, .commit = step.commit},
      .feedback = feedback_for(state.tasks[task], state.spec(task)),
      .is_repeat = attempt.steps.size() > 1 && attempt.steps[attempt.steps.size() - 2].lost,
      .check = *step.check,
      .owner = state.graph.find(*step.owner)};
  order.timeout = timeout_of(order);
  order.allowance_usd = allowance(state, task, step.worker);
  if (is_check(step.role)) {
    const Standing standing = standing_of(state, task);
    order.is_first_check = standing.is_first_check;
    order.is_last_check = standing.is_last_check;
  }
  order.first_checkpoint = first_checkpoint(state.tasks[task]);
  if (attempt.is_supplied && !state.plan->uses_worktrees()) order.submitted = *state.tasks[task].supplied;
  if (step.role == Role::reviewer) {
    for (const StepRecord& earlier : attempt.steps) {
      if (earlier.role == Role::executor) order.executions.push_back(earlier.dispatch);
    }
    for (const StepRecord* check : attempt.gate()) order.gate.push_back({*check->check, *check->result});
  }
  if (state.plan->uses_worktrees()) add_worktree_facts(state, order);
  return order;
}

std::vector<std::string> artifact_tasks_for(const RunState& state, const std::vector<TaskIndex>& tasks) {
  auto wanted = with_ancestors(state.graph, tasks);
  std::vector<std::string> ids;
  const auto take = [&](TaskIndex task) {
    if (wanted[task] && !state.spec(task).options->artifacts.empty()) ids.push_back(state.graph.id(task));
    wanted[task] = false;
  };
  if (!tasks.empty()) take(tasks.front());
  for (const auto* commits : {&state.branch.line, &state.branch.landings}) {
    for (const Landing& landing : std::views::reverse(*commits)) {
      if (const auto task = state.graph.find(landing.task)) take(*task);
    }
  }
  return ids;
}

}  // namespace tgrun
