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
Result<std::optional<StepRecord>> run_gate(const RunState& state, TaskIndex task, const std::string& commit,
                                           const StepSetting& setting) {
  const TaskSpec& spec = state.spec(task);
  const auto checks = state.plan->gate_of(spec);
  for (const Check& check : checks) {
    StepResult result =
        TGRUN_TRY(run_check({.plan = state.plan,
                             .task = task,
                             .attempt = state.tasks[task].attempts.back().number,
                             .step = {.role = Role::gate, .commit = commit},
                             .timeout = check.timeout.value_or(spec.timeout.value_or(default_step_timeout)),
                             .check = check,
                             .is_first_check = &check == &checks.front(),
                             .is_last_check = &check == &checks.back(),
                             .artifact_tasks = artifact_tasks_for(state, {task})},
                            setting));
    if (!result.succeeded())
      return StepRecord{.role = Role::gate, .check = check, .result = std::move(result)};
  }
  return std::nullopt;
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

Result<std::string> find_breaker(const RunState& state, TaskIndex task, const StepSetting& setting) {
  const auto& landings = state.branch.landings;
  auto landing = std::ranges::find(landings, state.commit_of(task), &Landing::commit);
  while (landing + 1 != landings.end() && !TGRUN_TRY(run_gate(state, task, landing->commit, setting)))
    ++landing;
  return landing->commit == state.commit_of(task) ? "" : landing->task;
}

}  // namespace

Result<StepResult> run_check(StepOrder order, const StepSetting& setting) {
  const auto step = Step::of(std::move(order), setting);
  const Step::Start start = TGRUN_TRY(step->prepare({}));
  const auto* spec = std::get_if<ProcessSpec>(&start);
  const ProcessResult process = spec == nullptr ? ProcessResult() : setting.launcher->run(*spec, {});
  if (process.end != ProcessResult::End::ran)
    return cannot_go_on("a check could not be run: " + process.cause);
  const StepEnd end = spec == nullptr ? std::get<StepEnd>(start) : TGRUN_TRY(step->conclude(process));
  return std::get<StepFinished>(end).result;
}

Result<std::vector<Finding>> verify_run(const RunState& state, const Repository& repository,
                                        const StepSetting& setting, bool at_tip) {
  std::vector<Finding> findings;
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.graph.status(task) != TaskStatus::done) continue;
    Finding& finding = findings.emplace_back(state.graph.id(task), state.commit_of(task),
                                             state.plan->gate_of(state.spec(task)).size());
    finding.problem = TGRUN_TRY(discrepancy(state, task, repository));
    if (!finding.problem.empty()) continue;
    const auto red = TGRUN_TRY(run_gate(state, task, at_tip ? state.branch.tip() : finding.commit, setting));
    if (!red) continue;
    finding.problem = describe_failure(*red);
    finding.output = red->result->output;
    if (at_tip) finding.broken_by = TGRUN_TRY(find_breaker(state, task, setting));
  }
  return findings;
}

}  // namespace tgrun
