#include "runtime/machine/workspace/merged_work.hpp"

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/graph/reach.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/overview.hpp"
#include "runtime/machine/workspace/replay.hpp"

namespace tgrun {
namespace {

Result<bool> is_empty_commit(const Repository& repository, const std::string& commit) {
  return TGRUN_TRY(repository.changes(commit + '^', commit)).empty();
}

Result<bool> is_in_base(const Repository& repository, const TaskState& task) {
  for (const Attempt& attempt : task.attempts) {
    const auto made_it = [&](const StepRecord& step) { return step.result->commit == attempt.landed(); };
    if (attempt.landed().empty() || std::ranges::any_of(attempt.steps, made_it)) continue;
    if (!attempt.last(Role::executor)->result->changed.empty() &&
        TGRUN_TRY(is_empty_commit(repository, attempt.landed())))
      return true;
  }
  return false;
}

std::string label_of(const BaseSet& base) {
  std::string_view branch = base.branch;
  return consume(branch, "refs/heads/") || consume(branch, "refs/remotes/")
             ? std::string(branch)
             : fmt::format("{:.10}", base.head);
}

/// Whether the commit has a dropped task's work, which the base so far lacks.
Result<bool> brings_back(const Repository& repository, const RunState& state, TaskIndex task,
                         const std::string& commit) {
  const Attempt* attempt = state.tasks[task].current();
  if (!state.is_dropped(task) || attempt == nullptr) return false;
  const std::string& work = attempt->landed().empty() ? attempt->details->moved_work : attempt->landed();
  return !work.empty() && TGRUN_TRY(has_changes(repository, commit, work + '^', work)) &&
         !TGRUN_TRY(has_changes(repository, state.branch.base.commit, work + '^', work)) &&
         !TGRUN_TRY(is_empty_commit(repository, work));
}

}  // namespace

Result<> check_can_drop(const Repository& repository, const RunState& state, const std::string& id) {
  const TaskIndex named = TGRUN_TRY(state.find_task(id));
  auto tasks = descendants(state.graph, {named}, [](TaskIndex /*any*/) { return true; });
  tasks.insert(tasks.begin(), named);
  std::ranges::copy(items_of(state, named), std::back_inserter(tasks));
  for (const TaskIndex task : tasks) {
    if (!TGRUN_TRY(is_in_base(repository, state.tasks[task]))) continue;
    return bad_input(
        fmt::format("the work of task \"{}\" is in the run's base, {}, so no drop can take it out. Revert it "
                    "there with git.",
                    state.graph.id(task), label_of(state.branch.base)));
  }
  return {};
}

Result<> check_next_base(const Repository& repository, const RunState& state, const BaseSet& next) {
  const BaseSet& old = state.branch.base;
  for (const TaskIndex task : state.graph.tasks()) {
    if (!TGRUN_TRY(brings_back(repository, state, task, next.commit))) continue;
    return bad_input(fmt::format(
        "{} has the work of task \"{}\", which is dropped. Revert it there with git, or keep it: {}",
        label_of(next), state.graph.id(task), command_for("retry", state.tasks[task].cause, state.id)));
  }
  if (old.head.empty()) return {};
  const std::string fork = TGRUN_TRY(repository.engine().line({"merge-base", old.head, next.head}));
  if (TGRUN_TRY(has_changes(repository, next.head, fork, old.head))) return {};
  for (const TaskIndex task : state.graph.tasks()) {
    if (!TGRUN_TRY(is_in_base(repository, state.tasks[task]))) continue;
    return bad_input(fmt::format(
        "the work of task \"{0}\" is in the run's base, {1}, and would be lost on {2}. Bring {1} up to date "
        "with "
        "{2} instead, and then: {3}",
        state.graph.id(task), label_of(old), label_of(next), command_for("rebase", label_of(old), state.id)));
  }
  return {};
}

}  // namespace tgrun
