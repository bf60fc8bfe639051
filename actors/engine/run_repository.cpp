#include "actors/engine/run_repository.hpp"

#include <fmt/core.h>

#include "actors/engine/standalone_gate.hpp"
#include "runtime/attempt/steps/sandbox_need.hpp"
#include "runtime/attempt/steps/verification.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/workspace/delivery.hpp"
#include "runtime/machine/workspace/repository_faults.hpp"
#include "runtime/machine/workspace/worktrees.hpp"

namespace tgrun {
namespace {

/// The task's commit if it has landed, else the work of its latest attempt.
Result<CommitRange> range_of(const RunState& state, const std::string& id) {
  if (id.empty()) return CommitRange{state.branch.base.commit, state.branch.tip()};
  const TaskIndex task = TGRUN_TRY(state.find_task(id));
  for (const Attempt& attempt : std::views::reverse(state.tasks[task].attempts)) {
    if (!attempt.landed().empty()) return CommitRange{attempt.landed() + '^', attempt.landed()};
    if (!attempt.work().empty()) return CommitRange{attempt.base(), attempt.work()};
  }
  return bad_input("task \"" + id + "\" has no work yet");
}

Result<bool> has_work(const RunState& state, const Repository& repository) {
  if (state.branch.landings.empty()) return false;
  const auto has_artifacts = [](const TaskSpec& task) { return !task.options->artifacts.empty(); };
  return std::ranges::any_of(state.plan->tasks, has_artifacts) ||
         TGRUN_TRY(repository.tree_of(state.branch.tip())) !=
             TGRUN_TRY(repository.tree_of(state.branch.base.commit));
}

}  // namespace

Result<RunRepository> RunRepository::open(const RunId& run, const EngineCore& engine) {
  const RunFolder folder = TGRUN_TRY(engine.store.find(run));
  RunState state = TGRUN_TRY(read_run(folder));
  if (state.branch.tip().empty())
    return bad_input(
        fmt::format("run {} has no commits: in shared isolation the work is in the folder itself", state.id));
  auto scratch = std::make_unique<TemporaryFile>(folder.root() / ("scratch-" + engine.services.new_run_id()));
  auto repository =
      TGRUN_TRY(Repository::open(*engine.services.launcher, state.origin.workdir, scratch->path()));
  TGRUN_TRY(repository.keep_objects_in(folder.objects(), RunRefs(state.id).tip()));
  TGRUN_TRY(require_commits_of(state.id, repository, state.branch.tip()));
  return RunRepository{folder, std::move(state), std::move(scratch), std::move(repository)};
}

Result<Delivery> Engine::apply(const RunId& run, const std::string& branch, const ApplyOptions& /*options*/) {
  const auto [folder, state, scratch, repository] = TGRUN_TRY(RunRepository::open(run, *core_));
  if (state.branch.landings.empty()) return Delivery();
  Delivery delivery = TGRUN_TRY(branch.empty() ? apply_to_checkout(repository, state, folder)
                                               : apply_to_branch(repository, state, branch));
  delivery.commits = state.branch.landings.size();
  return delivery;
}

Result<std::vector<Finding>> Engine::verify(const RunId& run, VerifyAt at) {
  const RunRepository opened = TGRUN_TRY(RunRepository::open(run, *core_));
  const Plan& plan = *opened.state.plan;
  const Path& scratch = opened.scratch->path();
  const bool has_sandbox =
      TGRUN_TRY(settle_sandbox(plan, [&] { return core_->services.probe_sandbox(scratch / "probe"); }));
  auto worktrees =
      TGRUN_TRY(Worktrees::open(opened.repository, opened.state.branch.base.commit, opened.folder,
                                scratch / "slots", {}, std::make_shared<Redactions>(), core_->warner()));
  const RunGate gate =
      standalone_gate(*core_, plan, opened.folder, std::move(worktrees), has_sandbox, opened.state);
  return verify_run(opened.state, opened.repository, gate, at == VerifyAt::tip);
}

Result<CommitRange> Engine::diff(const RunId& run, const Path& file, const std::string& task,
                                 DiffForm form) const {
  const RunRepository opened = TGRUN_TRY(RunRepository::open(run, *core_));
  CommitRange range = TGRUN_TRY(range_of(opened.state, task));
  const char* shape = form == DiffForm::stat ? "--stat" : "--binary";
  Git::Args args{"diff-tree", "-r", "-M", shape, range.from, range.to};
  // Other tasks' commits lie between a task's work and its mend.
  if (const auto index = opened.state.graph.find(task); index && opened.state.tasks[*index].is_mending()) {
    args = {"log", "--no-walk=unsorted", "--format=", "-M", shape};
    for (const Attempt& attempt : opened.state.tasks[*index].attempts) {
      if (attempt.is_sent_back && attempt.landed() != range.to) args.push_back(attempt.landed());
    }
    args.push_back(range.to);
  }
  std::error_code error;
  TGRUN_TRY(opened.repository.engine().run_into(absolute(file, error), args));
  return range;
}

Result<BranchStatus> Engine::branch_status(const RunId& run) const {
  const auto [folder, state, scratch, repository] = TGRUN_TRY(RunRepository::open(run, *core_));
  const RunRefs refs(state.id);
  BranchStatus status;
  status.has_work = TGRUN_TRY(has_work(state, repository));
  status.is_behind = TGRUN_TRY(repository.resolve(refs.branch())) != state.branch.tip();
  const auto displaced =
      TGRUN_TRY(repository.user().run({"for-each-ref", "--format=%(refname)", refs.displaced("")}));
  for (const std::string_view ref : split(displaced, '\n')) status.displaced.emplace_back(ref);
  return status;
}

}  // namespace tgrun
