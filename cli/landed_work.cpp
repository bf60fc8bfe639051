#include "cli/landed_work.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/summary.hpp"
#include "cli/user_engine.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/core/state/status_json.hpp"

namespace tgrun::cli {

BranchStatus branch_status_of(const RunState& state) {
  if (state.branch.tip().empty()) return {};
  const auto engine = open_engine();
  return engine ? (*engine)->branch_status(state.id).value_or(BranchStatus()) : BranchStatus();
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
  return status_json(state, branch_status_of(state));
}

namespace {

/// Where the run's work is and how to take it. Empty in shared isolation.
std::string describe_branch(const RunState& state, const BranchStatus& branch) {
  if (state.branch.tip().empty()) return "";
  const RunRefs refs(state.id);
  std::string text;
  if (state.status != RunStatus::done && state.work_has_started && !state.is_for_branch) {
    text =
        "If you go on, the run sees edits to the plan, but not to your other files. For those, commit them "
        "and `tgrun rebase`, or start over with --fresh.\n";
  }
  if (!branch.displaced.empty())
    text += "Commits that the run did not make were taken off its branch, and are kept as:\n";
  for (const std::string& ref : branch.displaced) text += indented(ref, "  ");
  if (!branch.has_work || branch.is_merged) return text;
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
  const auto next = overview_of(state, branch).next;
  const bool comes_next = next && next->command == apply;
  const bool is_red = std::ranges::any_of(
      state.graph.tasks(), [&](TaskIndex task) { return breach_of_done_task(state, task).has_value(); });
  return comes_next || is_red || branch.is_applied ? text : text + fmt::format("  Take it:  {}\n", apply);
}

}  // namespace

std::string run_summary(const RunState& state) {
  const BranchStatus branch = branch_status_of(state);
  return run_outcome(state) + describe_branch(state, branch) + describe_overview(state, branch);
}

}  // namespace tgrun::cli
