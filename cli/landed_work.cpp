#include "cli/landed_work.hpp"

#include <fmt/core.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/summary.hpp"
#include "cli/user_engine.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/core/state/status_json.hpp"

namespace tgrun::cli {

std::size_t base_moved_by(const RunState& state) {
  if (state.branch.base.branch.empty()) return 0;
  const auto engine = open_engine();
  return engine ? (*engine)->branch_status(state.id).value_or(BranchStatus()).base_moved_by : 0;
}

std::string describe_moved_base(const RunState& state, std::size_t commits) {
  if (commits == 0) return {};
  std::string_view branch = state.branch.base.branch;
  if (!consume(branch, "refs/heads/")) consume(branch, "refs/remotes/");
  return fmt::format(
      "The base has moved: {} differs from it by {}, which no check has seen with the run's work.\n  {} {}\n",
      branch, counted(commits, "commit"),
      state.status == RunStatus::running ? "When the run has ended:" : "Move the work onto it:",
      command_for("rebase", {}, state.id));
}

std::string status_json_with_base(const RunState& state) {
  return status_json(state, [&](JsonWriter& json) {
    if (const std::size_t commits = base_moved_by(state); commits > 0) json.field("base_moved_by", commits);
  });
}

Result<std::string> describe_branch(const RunState& state) {
  if (state.branch.tip().empty()) return "";
  const RunRefs refs(state.id);
  const BranchStatus branch = TGRUN_TRY(TGRUN_TRY(open_engine())->branch_status(state.id));
  std::string text;
  if (state.status != RunStatus::done && state.work_has_started && !state.is_for_branch) {
    text =
        "It goes on from its own base. To start from your files as they are now, run the plan with "
        "--fresh.\n";
  }
  if (!branch.displaced.empty())
    text += "Commits that the run did not make were taken off its branch, and are kept as:\n";
  for (const std::string& ref : branch.displaced) text += indented(ref, "  ");
  if (!branch.has_work) return text;
  text += describe_moved_base(state, branch.base_moved_by);
  if (branch.is_behind) {
    return text + fmt::format("The branch {} is checked out, so it was not moved. To {} {}\n",
                              refs.branch_name(),
                              branch.has_diverged ? "see the work there: git switch --detach"
                                                  : "catch up there: git merge --ff-only",
                              refs.tip());
  }
  text += fmt::format("The work is {}; {}.\n  See it:   {}\n",
                      branch.is_deleted ? "kept with the run" : "on the branch " + refs.branch_name(),
                      branch.is_applied ? "it has been applied to your files" : "your files are as they were",
                      command_for("diff", {}, state.id));
  const std::string apply = command_for("apply", {}, state.id);
  const auto next = overview_of(state).next;
  return next && next->command == apply ? text : text + fmt::format("  Take it:  {}\n", apply);
}

std::string run_summary(const RunState& state) {
  return run_outcome(state) + describe_branch(state).value_or("") +
         describe_overview(state, base_moved_by(state) > 0);
}

}  // namespace tgrun::cli
