#include "actors/engine/run_repository.hpp"

#include <fmt/format.h>

#include "actors/engine/standalone_gate.hpp"
#include "runtime/attempt/steps/sandbox_need.hpp"
#include "runtime/attempt/steps/verification.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/history/branch_delivery.hpp"
#include "runtime/machine/workspace/replay.hpp"
#include "runtime/machine/workspace/repository_faults.hpp"
#include "runtime/machine/workspace/worktrees.hpp"

namespace tgrun {
namespace {

/// What the task has on the branch, and any work of its latest attempt that is not there.
std::vector<std::string> commits_of(const TaskState& task) {
  std::vector<std::string> commits;
  for (const Attempt& attempt : task.attempts) {
    if (!attempt.landed().empty()) commits.push_back(attempt.landed());
  }
  for (const Attempt& attempt : std::views::reverse(task.attempts)) {
    if (attempt.work().empty()) continue;
    if (attempt.landed().empty() && (commits.empty() || attempt.status != Attempt::Status::discarded))
      commits.push_back(attempt.work_to_land());
    break;
  }
  return commits;
}

std::vector<std::string> commits_of_items(const RunState& state, const std::string& fan_out) {
  std::vector<std::string> commits;
  for (const Landing& landing : state.branch.landings) {
    const auto task = state.graph.find(landing.task);
    if (task && state.spec(*task).fan_out() == fan_out) commits.push_back(landing.commit);
  }
  return commits;
}

Result<CommitRange> range_of(const RunRepository& run, const std::string& id) {
  const RunState& state = run.state;
  if (id.empty()) return CommitRange{state.branch.base.commit, state.branch.tip()};
  const TaskIndex task = TGRUN_TRY(state.find_task(id));
  const auto commits =
      state.spec(task).is_fan_out() ? commits_of_items(state, id) : commits_of(state.tasks[task]);
  if (commits.empty()) return bad_input("task \"" + id + "\" has no work yet");
  if (commits.size() > 1) return TGRUN_TRY(join_commits(run.repository, commits)).range;
  return CommitRange{TGRUN_TRY(run.repository.engine().line({"rev-parse", commits.front() + '^'})),
                     commits.front()};
}

Result<bool> has_work(const RunState& state, const Repository& repository) {
  if (state.branch.landings.empty()) return false;
  const auto has_artifacts = [](const TaskSpec& task) { return !task.options->artifacts.empty(); };
  return std::ranges::any_of(state.plan->tasks, has_artifacts) ||
         TGRUN_TRY(repository.tree_of(state.branch.tip())) !=
             TGRUN_TRY(repository.tree_of(state.branch.base.commit));
}

Result<bool> is_merged(const RunState& state, const Repository& repository) {
  const std::string tip = state.branch.tip();
  if (TGRUN_TRY(repository.resolve(RunRefs(state.id).merged())) == tip) return true;
  const BaseSet& base = state.branch.base;
  const std::string now = base.branch.empty() ? "" : TGRUN_TRY(repository.resolve(base.branch));
  if (now.empty() || now == base.head) return false;
  return has_changes(repository, now, base.commit, tip);
}

}  // namespace

Result<RunRepository> RunRepository::open(const RunId& run, const EngineCore& engine) {
  const RunFolder folder = TGRUN_TRY(engine.store.find(run));
  RunState state = TGRUN_TRY(read_run(folder));
  if (state.branch.tip().empty())
    return bad_input(
        fmt::format("run {} has no commits: in shared isolation the work is in the folder itself", state.id));
  if (!path_exists(state.origin.workdir)) {
    return bad_input(
        fmt::format("run {} worked in {}, which is gone. If the repository was moved, give this command in "
                    "its new place.",
                    state.id, state.origin.workdir));
  }
  auto scratch = std::make_unique<TemporaryFile>(folder.root() / ("scratch-" + engine.services.new_run_id()));
  auto repository =
      TGRUN_TRY(Repository::open(*engine.services.launcher, state.origin.workdir, scratch->path()));
  TGRUN_TRY(repository.keep_objects_in(folder.objects(), RunRefs(state.id).tip()));
  TGRUN_TRY(require_commits_of(state.id, repository, state.branch.tip()));
  return RunRepository{folder, std::move(state), std::move(scratch), std::move(repository)};
}

Result<bool> RunRepository::is_work_taken() const {
  const RunRefs refs(state.id);
  if (!TGRUN_TRY(repository.resolve(refs.delivered())).empty()) return true;
  // It may be of only some tasks.
  const std::string applied = TGRUN_TRY(repository.resolve(refs.applied()));
  if (!applied.empty() && TGRUN_TRY(repository.changes(applied, state.branch.tip())).empty()) return true;
  const std::string head = TGRUN_TRY(repository.resolve("HEAD"));
  return has_changes(repository, head.empty() ? state.branch.base.commit : head, state.branch.base.commit,
                     state.branch.tip());
}

Result<RunGate> RunRepository::fresh_gate(const EngineCore& engine, const std::string& base) const {
  const Plan& plan = *state.plan;
  const bool has_sandbox = TGRUN_TRY(
      settle_sandbox(plan, [&] { return engine.services.probe_sandbox(scratch->path() / "probe"); }));
  using enum Worktrees::Uncommitted;
  auto worktrees = TGRUN_TRY(Worktrees::open(repository, base, folder, scratch->path() / "slots", {},
                                             std::make_shared<Redactions>(), engine.warner(),
                                             state.branch.base.is_named ? left : taken));
  return standalone_gate(engine, plan, folder, std::move(worktrees), has_sandbox, state);
}

Result<std::vector<Finding>> Engine::verify(const RunId& run, VerifyAt at) {
  const RunRepository opened = TGRUN_TRY(RunRepository::open(run, *core_));
  const RunGate gate = TGRUN_TRY(opened.fresh_gate(*core_, opened.state.branch.base.commit));
  return verify_run(opened.state, opened.repository, gate, at == VerifyAt::tip);
}

Result<CommitRange> Engine::diff(const RunId& run, const Path& file, const std::string& task,
                                 DiffForm form) const {
  const RunRepository opened = TGRUN_TRY(RunRepository::open(run, *core_));
  CommitRange range = TGRUN_TRY(range_of(opened, task));
  const char* shape = form == DiffForm::stat ? "--stat" : "--binary";
  const Git::Args args{"diff-tree", "-r", "-M", shape, range.from, range.to};
  std::error_code error;
  TGRUN_TRY(opened.repository.engine().run_into(absolute(file, error), args));
  return range;
}

Result<BranchStatus> Engine::branch_status(const RunId& run) const {
  const auto [folder, state, scratch, repository] = TGRUN_TRY(RunRepository::open(run, *core_));
  const RunRefs refs(state.id);
  BranchStatus status;
  status.has_work = TGRUN_TRY(has_work(state, repository));
  const std::string branch = TGRUN_TRY(repository.resolve(refs.branch()));
  status.is_deleted = branch.empty();
  status.is_behind = !branch.empty() && branch != state.branch.tip();
  status.has_diverged = status.is_behind && !TGRUN_TRY(descends_from(repository, state.branch.tip(), branch));
  status.is_applied = TGRUN_TRY(repository.resolve(refs.applied())) == state.branch.tip();
  status.is_merged =
      status.has_work && state.status == RunStatus::done && TGRUN_TRY(is_merged(state, repository));
  if (!status.is_merged) status.base_moved_by = TGRUN_TRY(count_base_moves(repository, state));
  const auto displaced =
      TGRUN_TRY(repository.user().run({"for-each-ref", "--format=%(refname)", refs.displaced("")}));
  for (const std::string_view ref : split(displaced, '\n')) status.displaced.emplace_back(ref);
  return status;
}

}  // namespace tgrun
