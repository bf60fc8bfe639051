#include "runtime/machine/workspace/repository_faults.hpp"

#include <array>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/run_refs.hpp"

namespace tgrun {
namespace {

struct Operation {
  std::string_view mark;  ///< In the git directory.
  std::string_view command;
};

/// A rebase leaves the marks of the others too.
constexpr std::array<Operation, 6> operations{{{"rebase-apply/applying", "am"},
                                               {"rebase-apply", "rebase"},
                                               {"rebase-merge", "rebase"},
                                               {"MERGE_HEAD", "merge"},
                                               {"CHERRY_PICK_HEAD", "cherry-pick"},
                                               {"REVERT_HEAD", "revert"}}};

/// Empty if there is none.
std::string_view unfinished_command(const Path& git_dir) {
  for (const auto& [mark, command] : operations) {
    if (path_exists(git_dir / mark)) return command;
  }
  // Between two commits of a series.
  const std::string steps = read_file(git_dir / "sequencer/todo").value_or("");
  if (steps.empty()) return {};
  return steps.starts_with("revert") ? "revert" : "cherry-pick";
}

}  // namespace

Result<> require_settled_checkout(const Repository& repository, std::string_view other_way) {
  if (const std::string_view command = unfinished_command(repository.git_dir()); !command.empty()) {
    return bad_input(fmt::format(
        "{0} is in an unfinished `git {1}`. End it with `git {1} --continue` or `git {1} --abort`. {2}",
        repository.root().native(), command, other_way));
  }
  // As after `git stash pop` or `git merge --squash`.
  const std::string unmerged = TGRUN_TRY(repository.user().run({"ls-files", "--unmerged"}));
  if (unmerged.empty()) return {};
  std::string_view first = unmerged;
  take_until(first, '\t');
  return bad_input(fmt::format("{} has an unresolved conflict in {}. Resolve it and `git add` the file. {}",
                               repository.root().native(), take_until(first, '\n'), other_way));
}

Result<> require_commits_of(const RunId& run, const Repository& repository, const std::string& tip) {
  if (TGRUN_TRY(repository.resolve(RunRefs(run).tip())) == tip ||
      repository.user_on_own_objects().run(
          {"rev-list", "--quiet", "--objects", tip, "--ignore-missing", "--not", "HEAD", "--branches", "--"}))
    return {};
  return bad_input(fmt::format(
      "the commits of run {} are no longer in {}: its refs were deleted, and so was the history that it "
      "started from. Fetch that history, or start anew with --fresh.",
      run, repository.root().native()));
}

}  // namespace tgrun
