#include "runtime/attempt/steps/verification.hpp"

#include <fmt/core.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/order_for.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/workspace/protection.hpp"

namespace tgrun {
namespace {

/// The first red check of the task's gate on this commit, if any.
Result<std::optional<StepRecord>> first_red(const RunState& state, TaskIndex task, const std::string& commit,
                                            const RunGate& run_gate) {
  GateOrder order{{.plan = state.plan,
                   .task = task,
                   .attempt = state.tasks[task].attempts.back().number,
                   .role = Role::gate,
                   .commit = commit,
                   .artifact_tasks = artifact_tasks_for(state, {task})}};
  for (Check& check : state.plan->gate_of(state.spec(task))) order.checks.push_back({std::move(check)});
  std::optional<StepRecord> red;
  TGRUN_TRY(run_gate(std::move(order), [&](const Check& check, const StepResult& result) {
    if (!result.succeeded()) red = {.role = Role::gate, .check = check, .result = result};
    return !red;
  }));
  return red;
}

/// How the repository differs from what the log says of the task; empty if it does not.
Result<std::string> discrepancy(const RunState& state, TaskIndex task, const Repository& repository) {
  const Attempt& attempt = state.tasks[task].attempts.back();
  const auto is_its_merge = [&](const StepRecord& step) {
    return step.role == Role::merge && step.result->commit == attempt.landed();
  };
  const StepRecord& merge = *std::ranges::find_if(attempt.steps, is_its_merge);
  if (TGRUN_TRY(repository.resolve(attempt.landed())).empty()) return "its commit is not in the repository";
  if (TGRUN_TRY(repository.tree_of(attempt.landed())) != merge.result->tree)
    return "its commit does not hold the tree that was gated";
  if (TGRUN_TRY(repository.resolve(attempt.landed() + "^")) != merge.commit)
    return "its commit does not follow the one before it";
  const Protection protection(repository, *state.plan, state.spec(task), state.origin.plan_file);
  if (const auto breaches = TGRUN_TRY(protection.breaches(merge.commit, attempt.landed()));
      !breaches.empty()) {
    return "its commit changes paths that are protected by now: " + list_paths(paths_of(breaches));
  }
  const RunRefs refs(state.id);
  for (const std::string& ref : {refs.tip(), refs.branch()}) {
    const std::string head = TGRUN_TRY(repository.resolve(ref));
    // The user may have deleted the branch, and it does not follow the tip while it is checked out.
    if (ref == refs.branch() &&
        (head.empty() ||
         !TGRUN_TRY(repository.user().line({"for-each-ref", "--format=%(worktreepath)", ref})).empty()))
      continue;
    if (head.empty() ||
        !TGRUN_TRY(repository.engine().ask({"merge-base", "--is-ancestor", head, state.branch.tip()})).yes ||
        !TGRUN_TRY(repository.engine().ask({"merge-base", "--is-ancestor", attempt.landed(), head})).yes) {
      return fmt::format("{} is not where the log has it", ref);
    }
  }
  return "";
}

Result<std::string> find_breaker(const RunState& state, TaskIndex task, const RunGate& run_gate) {
  const auto& landings = state.branch.landings;
  auto landing = std::ranges::find(landings, state.commit_of(task), &Landing::commit);
  while (landing + 1 != landings.end() && !TGRUN_TRY(first_red(state, task, landing->commit, run_gate)))
    ++landing;
  return landing->commit == state.commit_of(task) ? "" : landing->task;
}

}  // namespace

Result<std::vector<Finding>> verify_run(const RunState& state, const Repository& repository,
                                        const RunGate& run_gate, bool at_tip) {
  std::vector<Finding> findings;
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.graph.status(task) != TaskStatus::done) continue;
    Finding& finding = findings.emplace_back(state.graph.id(task), state.commit_of(task),
                                             state.plan->gate_of(state.spec(task)).size());
    finding.problem = TGRUN_TRY(discrepancy(state, task, repository));
    if (!finding.problem.empty()) continue;
    const auto red =
        TGRUN_TRY(first_red(state, task, at_tip ? state.branch.tip() : finding.commit, run_gate));
    if (!red) continue;
    finding.problem = describe_failure(*red);
    finding.output = red->result->output;
    if (at_tip) finding.broken_by = TGRUN_TRY(find_breaker(state, task, run_gate));
  }
  return findings;
}

}  // namespace tgrun
