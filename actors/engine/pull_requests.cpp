#include <string>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "actors/engine/engine.hpp"
#include "actors/engine/engine_core.hpp"
#include "actors/engine/run_repository.hpp"
#include "runtime/assist/forge/follow_up.hpp"
#include "runtime/assist/forge/material.hpp"
#include "runtime/assist/forge/proposal.hpp"
#include "runtime/attempt/steps/verification.hpp"
#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/run_refs.hpp"

namespace tgrun {

namespace {

/// Calls on one run's pull request take turns.
Result<Descriptor> lock_pull_request(const RunFolder& folder) {
  const Path file = folder.root() / "pull-request.lock";
  Descriptor lock = Descriptor::open_locked(file, O_RDWR | O_CREAT, LOCK_EX);
  if (!lock) return cannot_go_on(errno_message("lock", file.native()));
  return lock;
}

UserPrograms programs_for(const RunRepository& opened) {
  return {opened.repository.launcher(), opened.repository.root(), opened.scratch->path() / "forge"};
}

/// So that the summary, which asks no forge, stops suggesting a pull request.
Result<> note_as_merged(const RunRepository& opened) {
  const std::string ref = RunRefs(opened.state.id).merged();
  opened.repository.unlock_refs(ref);
  return opened.repository.set_ref(ref, opened.state.branch.tip());
}

}  // namespace

Result<PullRequest> Engine::open_pull_request(const RunId& run, const PullRequestOptions& options) {
  const Descriptor lock = TGRUN_TRY(lock_pull_request(TGRUN_TRY(core_->store.find(run))));
  const RunRepository opened = TGRUN_TRY(RunRepository::open(run, *core_));
  const RunState& state = opened.state;
  // Work that is only proposed is not taken, so an edit of the plan still goes on with this run.
  const std::string ref = RunRefs(state.id).prefix() + "proposed";
  opened.repository.unlock_refs(ref);
  DeliveredHistory history = TGRUN_TRY(opened.history({}, ref));
  if (!history.conflicts.empty()) {
    return bad_input(fmt::format(
        "nothing is pushed: the tasks changed files that were uncommitted when the run began: {}\n"
        "Commit your own changes to them, and put the work on top: tgrun rebase --run {}",
        list_paths(history.conflicts), state.id));
  }
  const auto find_red = [&](const std::string& commit) -> Result<std::vector<Finding>> {
    return find_red_on(state, TGRUN_TRY(opened.fresh_gate(*core_, commit)), commit);
  };
  const UserPrograms programs = programs_for(opened);
  const Proposal proposal{&state, opened.folder, &opened.repository, &programs, std::move(history), find_red};
  PullRequest request = TGRUN_TRY(propose(proposal, options));
  if (request.state == PullRequestState::merged && request.had_commit) TGRUN_TRY(note_as_merged(opened));
  return request;
}

Result<PullRequestFeedback> Engine::pull_request_feedback(const RunId& run) {
  const Descriptor lock = TGRUN_TRY(lock_pull_request(TGRUN_TRY(core_->store.find(run))));
  const RunRepository opened = TGRUN_TRY(RunRepository::open(run, *core_));
  const UserPrograms programs = programs_for(opened);
  PullRequestRecord record = TGRUN_TRY(PullRequestRecord::load(opened.folder));
  const Route route = TGRUN_TRY(route_of(opened.state, opened.repository, programs, record));
  PullRequestFeedback feedback = TGRUN_TRY(read_feedback(opened.state, route, record));
  if (!feedback.tasks.empty()) TGRUN_TRY(record.save(opened.folder));
  if (feedback.state == PullRequestState::merged) TGRUN_TRY(note_as_merged(opened));
  return feedback;
}

Result<Issue> Engine::issue(const Path& directory, std::uint64_t number) const {
  const TemporaryFile scratch(core_->store.home() / ("scratch-" + core_->services.new_run_id()));
  Launcher& launcher = *core_->services.launcher;
  const Git git = Git(launcher, scratch.path(), {}).as_user_in(directory);
  const auto branch = git.line({"branch", "--show-current"});
  if (!branch) return bad_input("--issue needs a git repository: " + branch.error().message);
  const UserPrograms programs(launcher, directory, scratch.path());
  const Route route = TGRUN_TRY(Route::find(git, programs, {*branch}));
  return issue_as_goal(TGRUN_TRY(route.forge->issue(route.head.target, number)));
}

}  // namespace tgrun
