#include "runtime/attempt/steps/verification.hpp"

#include <map>
#include <tuple>

#include <fmt/format.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/check_groups.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/order_for.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/workspace/protection.hpp"

namespace tgrun {
namespace {

/// Runs a group of checks once on a commit, however many tasks have it.
class Rechecker {
 public:
  Rechecker(const RunState& state, const RunGate& run_gate) : state_(&state), run_gate_(&run_gate) {}

  /// The first red check of the list on this commit, if any.
  [[nodiscard]] Result<std::optional<StepRecord>> first_red(TaskIndex task, const std::string& commit,
                                                            std::vector<Check> checks) const {
    GateOrder order{{.plan = state_->plan,
                     .task = task,
                     .attempt = state_->tasks[task].attempts.back().number,
                     .role = Role::gate,
                     .commit = commit,
                     .artifact_tasks = artifact_tasks_for(*state_, {task})}};
    for (Check& check : checks) order.checks.push_back({std::move(check)});
    std::optional<StepRecord> red;
    TGRUN_TRY((*run_gate_)(std::move(order), [&](const Check& check, const StepResult& result) {
      if (!result.succeeded()) red = {.role = Role::gate, .check = check, .result = result};
      return !red;
    }));
    return red;
  }

  /// The same for the checks that have to last.
  Result<std::optional<StepRecord>> first_lasting_red(TaskIndex task, const std::string& commit) {
    for (CheckGroup& group : lasting_groups(*state_, task)) {
      // Under the first rules nobody looked whether a script reads the task's name.
      const Key key{commit, group.key, state_->rules == 1 ? task : TaskIndex()};
      if (!known_.contains(key)) known_[key] = TGRUN_TRY(first_red(task, commit, std::move(group.checks)));
      if (known_[key]) return known_[key];
    }
    return std::nullopt;
  }

 private:
  using Key = std::tuple<std::string, GroupKey, TaskIndex>;

  const RunState* state_;
  const RunGate* run_gate_;
  std::map<Key, std::optional<StepRecord>> known_;
};

/// How the repository differs from what the log says of the task; empty if it does not.
Result<std::string> discrepancy(const RunState& state, TaskIndex task, const Repository& repository) {
  const Attempt& attempt = state.tasks[task].attempts.back();
  const Branch& branch = state.branch;
  const std::size_t version = branch.version_of(attempt.landed());
  const std::string& parent = version == 1 ? branch.base.commit : branch.landings.at(version - 2).commit;
  if (TGRUN_TRY(repository.resolve(attempt.landed())).empty()) return "its commit is not in the repository";
  if (TGRUN_TRY(repository.tree_of(attempt.landed())) != branch.landings[version - 1].tree)
    return "its commit does not hold the tree that was gated";
  if (TGRUN_TRY(repository.resolve(attempt.landed() + "^")) != parent)
    return "its commit does not follow the one before it";
  const Protection protection(repository, *state.plan, state.spec(task), state.origin.plan_file);
  // Its commit also holds the red tests that it started from, which are not its own changes.
  const auto breaches =
      TGRUN_TRY(attempt.has_red_tests() ? protection.breaches(attempt.base(), attempt.work())
                                        : protection.breaches(parent, attempt.landed()));
  if (!breaches.empty()) {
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

/// Lasting checks ran on the last commit of the task's batch, and any others on its own.
std::string gated_commit(const RunState& state, TaskIndex task) {
  const TaskIndex lander = state.graph.find(state.spec(task).options->red_until).value_or(task);
  const Attempt* attempt = state.tasks[lander].current();
  const bool is_batchs = attempt != nullptr && attempt->landed() == state.commit_of(task) &&
                         std::ranges::all_of(state.plan->gate_of(state.spec(task)), &Check::is_lasting);
  return is_batchs ? attempt->details->gated_on : state.commit_of(task);
}

Result<std::string> find_breaker(const RunState& state, TaskIndex task, Rechecker& checks) {
  const auto& landings = state.branch.landings;
  auto landing = std::ranges::find(landings, state.commit_of(task), &Landing::commit);
  while (landing + 1 != landings.end() && !TGRUN_TRY(checks.first_lasting_red(task, landing->commit)))
    ++landing;
  return landing->commit == state.commit_of(task) ? "" : landing->task;
}

}  // namespace

Result<std::vector<Finding>> find_red_on(const RunState& state, const RunGate& run_gate,
                                         const std::string& commit) {
  std::vector<Finding> findings;
  Rechecker checks(state, run_gate);
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.commit_of(task).empty()) continue;
    if (const auto red = TGRUN_TRY(checks.first_lasting_red(task, commit)))
      findings.push_back({.task = state.graph.id(task),
                          .commit = commit,
                          .problem = describe_failure(*red),
                          .output = red->result->output});
  }
  return findings;
}

Result<std::vector<Finding>> verify_run(const RunState& state, const Repository& repository,
                                        const RunGate& run_gate, bool at_tip) {
  std::vector<Finding> findings;
  Rechecker checks(state, run_gate);
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.commit_of(task).empty()) continue;
    auto gate = state.plan->gate_of(state.spec(task));
    if (at_tip) std::erase_if(gate, [](const Check& check) { return !check.is_lasting(); });
    Finding& finding = findings.emplace_back(state.graph.id(task), state.commit_of(task), gate.size());
    // Red tests have the commit of the task that turned them green.
    if (state.spec(task).options->red_until.empty())
      finding.problem = TGRUN_TRY(discrepancy(state, task, repository));
    if (!finding.problem.empty()) continue;
    const auto red = TGRUN_TRY(at_tip ? checks.first_lasting_red(task, state.branch.tip())
                                      : checks.first_red(task, gated_commit(state, task), std::move(gate)));
    if (!red) continue;
    finding.problem = describe_failure(*red);
    finding.output = red->result->output;
    if (at_tip) finding.broken_by = TGRUN_TRY(find_breaker(state, task, checks));
  }
  return findings;
}

}  // namespace tgrun
