#include "runtime/core/state/order_for.hpp"

#include "runtime/core/graph/reach.hpp"
#include "runtime/core/state/budget.hpp"
#include "runtime/core/state/history.hpp"
#include "runtime/core/state/standing.hpp"

namespace tgrun {
namespace {

std::optional<Duration> timeout_of(const StepOrder& order) {
  const TaskSpec& spec = order.owner_spec();
  if (order.step.role == Role::executor && spec.prompt.empty()) return spec.timeout;
  return order.check.timeout.value_or(spec.timeout.value_or(default_step_timeout));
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
  const Attempt* last = attempt_to_build_on(task);
  return last != nullptr && last->landed().empty() ? last->work() : std::string();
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
  const StepRecord* before = attempt.steps.size() > 1 ? &attempt.steps[attempt.steps.size() - 2] : nullptr;
  const bool is_repeat = before != nullptr && before->lost;
  StepOrder order{
      .plan = state.plan,
      .task = task,
      .attempt = attempt.number,
      .slot = slot,
      .step = {.role = step.role, .dispatch = step.dispatch, .worker = step.worker, .commit = step.commit},
      .history = history_of(state, task),
      .is_repeat = is_repeat,
      .is_takeover = is_repeat && before->worker != step.worker,
      .check = *step.check,
      .owner = state.graph.find(*step.owner)};
  order.feedback = feedback_of(order.history);
  if (step.role == Role::executor && !step.worker.empty()) order.neighbours = neighbours_of(state, task);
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

std::vector<Neighbour> neighbours_of(const RunState& state, TaskIndex task) {
  // Only near its own place in the plan, or a large one would cost quadratic time.
  constexpr std::size_t reach = 100;
  constexpr std::size_t most = 12;
  const std::size_t own = std::to_underlying(task);
  const auto dependencies = state.graph.dependencies(task);
  std::vector<Neighbour> at_work;
  std::vector<Neighbour> others;
  for (std::size_t distance = 1; distance <= reach && at_work.size() < most; ++distance) {
    for (const std::size_t place : {own - distance, own + distance}) {
      if (place >= state.tasks.size()) continue;  // Also if it has wrapped around.
      const auto other = static_cast<TaskIndex>(place);
      const TaskStatus status = state.graph.status(other);
      if (is_active(status)) {
        at_work.push_back({other, status});
      } else if (others.size() < most && status <= TaskStatus::done &&
                 std::ranges::count(dependencies, other) == 0) {
        others.push_back({other, status});
      }
    }
  }
  at_work.insert(at_work.end(), others.begin(), others.end());
  at_work.resize(std::min(at_work.size(), most));
  std::ranges::sort(at_work, {}, &Neighbour::task);
  return at_work;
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
