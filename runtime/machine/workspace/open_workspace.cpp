#include "runtime/machine/workspace/open_workspace.hpp"

#include <set>
#include <string>

#include <fmt/format.h>

#include "runtime/machine/workspace/checkout_note.hpp"
#include "runtime/machine/workspace/holdout_check.hpp"
#include "runtime/machine/workspace/merged_work.hpp"
#include "runtime/machine/workspace/partial_clone.hpp"
#include "runtime/machine/workspace/repository_faults.hpp"
#include "runtime/machine/workspace/run_base.hpp"
#include "runtime/machine/workspace/run_branch.hpp"
#include "runtime/machine/workspace/shared_workspace.hpp"
#include "runtime/machine/workspace/worktrees.hpp"

namespace tgrun {
namespace {

/// The run's tip.
Result<std::string> settle_base(const Repository& repository, const WorkspaceRequest& request,
                                Opening& opening) {
  const RunState& state = *request.state;
  if (!state.work_has_started) {
    // A base that was named stays until another is.
    const std::string& name = request.rebase ? *request.rebase : request.base;
    const bool keeps_named = name.empty() && !request.rebase && state.branch.base.is_named;
    opening.base = TGRUN_TRY(take_base(repository, keeps_named ? state.branch.base.commit : name));
    if (keeps_named) opening.base->branch = state.branch.base.branch;
    return opening.base->commit;
  }
  TGRUN_TRY(require_commits_of(state.id, repository, state.branch.tip()));
  if (!request.base.empty() && TGRUN_TRY(repository.resolve(request.base)) != state.branch.base.commit) {
    return bad_input(
        fmt::format("run {} has worked on another base than {}; move it there with `tgrun rebase`, or start "
                    "anew with --fresh",
                    state.id, request.base));
  }
  if (request.rebase)
    opening.rebase = TGRUN_TRY(
        take_next_base(repository, state.branch.next_base.value_or(state.branch.base), *request.rebase));
  if (opening.rebase) TGRUN_TRY(check_next_base(repository, state, *opening.rebase));
  for (const std::string& id : opening.drop) {
    if (state.graph.find(id)) TGRUN_TRY(check_can_drop(repository, state, id));
  }
  return state.branch.tip();
}

/// Where the run itself may have left its refs, other than on the way to its tip: at a base that it takes
/// anew, and at a landing that was cut off from its event, which is made again.
std::set<std::string> commits_off_the_line(const RunState& state) {
  std::set<std::string> commits{state.branch.base.commit};
  for (const TaskState& task : state.tasks) {
    for (const Attempt& attempt : task.attempts) {
      for (const StepRecord& step : attempt.steps) {
        if (step.role == Role::land && !step.finished()) commits.insert(step.commit);
      }
    }
  }
  return commits;
}

}  // namespace

Result<std::string> resolve_supplied(const Repository& repository, const std::string& name,
                                     const std::string& tip) {
  std::string commit = TGRUN_TRY(repository.resolve(name));
  if (commit.empty()) return bad_input(fmt::format("--from: \"{}\" names no commit", name));
  if (TGRUN_TRY(repository.engine().ask({"merge-base", tip, commit})).yes) return commit;
  return bad_input(fmt::format("--from: {} shares no history with the run", name));
}

Result<std::unique_ptr<Workspace>> open_workspace(Launcher& launcher, const WorkspaceRequest& request,
                                                  Opening& opening) {
  const Plan& plan = *opening.plan;
  const RunFolder& folder = *request.folder;
  TGRUN_TRY(remove_tree(folder.scratch()));
  if (!plan.uses_worktrees()) {
    return std::make_unique<SharedWorkspace>(launcher, folder, plan.workdir,
                                             TGRUN_TRY(SlotPool::open(folder.slot_pools(), plan.workdir)));
  }
  TGRUN_TRY(Git(launcher, folder.scratch(), {}).version());
  Repository repository =
      TGRUN_TRY(Repository::open(launcher, plan.workdir, folder.scratch(), folder.process_lock()));
  const RunRefs refs(folder.id());
  TGRUN_TRY(repository.keep_objects_in(folder.objects(), refs.tip()));
  const std::string tip = TGRUN_TRY(settle_base(repository, request, opening));
  const Branch& branch = request.state->branch;
  const BaseSet taken_base =
      opening.base.value_or(opening.rebase.value_or(branch.next_base.value_or(branch.base)));
  const std::string& base = taken_base.commit;
  TGRUN_TRY(fetch_missing_files(repository, opening.rebase ? base : tip));
  if (!TGRUN_TRY(repository.resolve("refs/heads/tgrun")).empty()) {
    return bad_input(
        "the branch tgrun is in the way of the run's branch, tgrun/<run>. Rename it with `git branch -m`.");
  }
  if (!request.from.empty()) opening.supplied = TGRUN_TRY(resolve_supplied(repository, request.from, tip));
  for (const std::string& holdout : plan.holdouts) {
    TGRUN_TRY(check_holdout(repository, base, holdout));
  }
  TGRUN_TRY(write_file(folder.repository_note(), plan.workdir));
  TGRUN_TRY(CheckoutNote::of(repository).write(folder));
  for (const std::string& name : {refs.prefix(), refs.branch()}) repository.unlock_refs(name);
  if (opening.rebase) TGRUN_TRY(repository.set_ref(refs.line(base), base));
  TGRUN_TRY(move_tip(repository, refs, tip, commits_off_the_line(*request.state)));
  using enum Worktrees::Uncommitted;
  return TGRUN_TRY(Worktrees::open(std::move(repository), base, folder, folder.slot_pools(),
                                   request.state->origin.plan_file, request.secrets, request.warn,
                                   taken_base.is_named ? left : taken));
}

}  // namespace tgrun
