#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "actors/engine/run_repository.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/overview.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/history/branch_delivery.hpp"
#include "runtime/machine/history/delivered_history.hpp"
#include "runtime/machine/workspace/delivery.hpp"

namespace tgrun {
namespace {

Result<ChosenWork> work_to_deliver(const RunRepository& run, const std::vector<std::string>& tasks) {
  const RunState& state = run.state;
  const auto is_missing = [&](TaskIndex task) {
    const TaskState& progress = state.tasks[task];
    const auto is_off = [](const Attempt& attempt) { return attempt.landed().empty(); };
    return !state.is_set_aside(task) && progress.has_ever_landed() &&
           (progress.is_moving() || std::ranges::all_of(progress.attempts, is_off));
  };
  const auto all = state.graph.tasks();
  if (const auto missing = std::ranges::find_if(all, is_missing); tasks.empty() && missing != all.end()) {
    const std::string& id = state.graph.id(*missing);
    return bad_input(
        fmt::format("the work of task \"{}\" is not back on the branch since a drop or a rebase. Go on with "
                    "`{}`, or do without it: `{}`.",
                    id, command_for(state.status == RunStatus::running ? "wait" : "resume", {}, state.id),
                    command_for("drop", id, state.id)));
  }
  if (state.branch.is_rebuild_due) {
    return bad_input(
        fmt::format("a drop or a rebase of run {0} has not ended, so its branch is not yet what you asked "
                    "for. {1} `tgrun {2} --run {0}`.",
                    state.id, state.status == RunStatus::running ? "Wait for it with" : "Finish it with",
                    state.status == RunStatus::running ? "wait" : "resume"));
  }
  for (const std::string& id : tasks) {
    const TaskIndex task = TGRUN_TRY(state.find_task(id));
    if (state.graph.status(task) != TaskStatus::done)
      return bad_input(fmt::format("task \"{}\" is {}, and only the work of a done task is handed over", id,
                                   name_of(state.graph.status(task))));
    if (state.commit_of(task).empty() && !state.spec(task).is_fan_out())
      return bad_input(fmt::format("the work of task \"{}\" lands only with that of {}", id,
                                   state.spec(task).options->red_until));
  }
  return choose_work(run.repository, state, tasks);
}

/// A part of the work is known to be red only if it has both the check's task and the one that broke it.
std::vector<std::string> tasks_red_on(const RunState& state, const ChosenWork& work, bool is_part) {
  const auto is_chosen = [&](const std::string& task) { return std::ranges::count(work.tasks, task) > 0; };
  std::vector<std::string> red;
  for (const TaskIndex task : state.graph.tasks()) {
    const auto breach = breach_of_done_task(state, task);
    if (!breach) continue;
    if (!is_part || (is_chosen(state.graph.id(task)) && is_chosen(breach->by)))
      red.push_back(state.graph.id(task));
  }
  return red;
}

}  // namespace

Result<Delivery> Engine::apply(const RunId& run, const std::string& branch, const ApplyOptions& options) {
  const RunRepository opened = TGRUN_TRY(RunRepository::open(run, *core_));
  const auto& [folder, state, scratch, repository] = opened;
  const ChosenWork work = TGRUN_TRY(work_to_deliver(opened, options.tasks));
  if (work.tasks.empty()) {
    // The user's files may still have the work of tasks that were dropped since.
    const bool was_applied = !TGRUN_TRY(repository.resolve(RunRefs(state.id).applied())).empty();
    if (!was_applied || !branch.empty() || !options.tasks.empty()) return Delivery();
  }
  const bool is_part = work.tree() != TGRUN_TRY(repository.tree_of(state.branch.tip()));
  Delivery delivery;
  if (!options.allow_red) delivery.red = tasks_red_on(state, work, is_part);
  if (delivery.red.empty()) {
    delivery = TGRUN_TRY(branch.empty() ? apply_to_checkout(repository, state, folder, work)
                                        : apply_to_branch(repository, state, folder, work, branch));
  }
  delivery.tasks = work.tasks;
  delivery.is_part = is_part;
  return delivery;
}

Result<DeliveredHistory> RunRepository::history(const std::vector<std::string>& tasks,
                                                std::string ref) const {
  const ChosenWork work = TGRUN_TRY(work_to_deliver(*this, tasks));
  DeliveredHistory made = TGRUN_TRY(make_history(repository, state, folder, work));
  if (made.commits.empty()) return made;
  const RunRefs refs(state.id);
  if (ref.empty()) ref = work.has_all_tasks ? refs.delivered() : refs.prefix() + "part";
  TGRUN_TRY(repository.set_ref(ref, made.head));
  return made;
}

Result<DeliveredHistory> Engine::history(const RunId& run, const std::vector<std::string>& tasks) {
  return TGRUN_TRY(RunRepository::open(run, *core_)).history(tasks);
}

}  // namespace tgrun
