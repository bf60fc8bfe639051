#include "cli/applying.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/command.hpp"
#include "cli/landed_work.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/terminal/summary.hpp"
#include "cli/user_engine.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/verified.hpp"

namespace tgrun::cli {
namespace {

bool was_refused(const Delivery& delivery) {
  return !delivery.conflicts.empty() || !delivery.red.empty();
}

void print_as_json(const Delivery& delivery, const RunState& state, std::size_t moved_by) {
  print_json([&](JsonWriter& json) {
    json.field("applied", !was_refused(delivery));
    json.field("complete", state.all_done() && !delivery.is_part);
    json.field("tasks", delivery.tasks);
    json.field("red", delivery.red);
    json.field("base_moved_by", moved_by);
    json.field("conflicts", delivery.conflicts | std::views::transform(repair_utf8));
    json.field("changed", delivery.changed | std::views::transform(repair_utf8));
    json.field("deleted", delivery.deleted | std::views::transform(repair_utf8));
    json.field("artifacts", delivery.artifacts.written | std::views::transform(repair_utf8));
    json.field("replaced", or_null(repair_utf8(delivery.artifacts.replaced.native())));
  });
}

std::string describe_red_work(const Delivery& delivery, const RunState& state) {
  std::string text = "Nothing is changed: the work does not pass its checks.\n";
  std::set<std::string> breakers;
  bool cannot_start = false;
  for (const TaskIndex task : state.graph.tasks()) {
    const auto breach =
        std::ranges::count(delivery.red, state.graph.id(task)) > 0 ? breach_of(state, task) : std::nullopt;
    if (!breach) continue;
    text += fmt::format("{} is not verified: {}\n", state.graph.id(task), describe_breach(*breach));
    cannot_start |= breach->cannot_start_since_rebuild;
    if (!breach->cannot_start_since_rebuild) breakers.insert(breach->by);
  }
  if (cannot_start) text += how_to_mend_the_base(state);
  for (const std::string& breaker : breakers) {
    text +=
        breaker.empty()
            ? fmt::format("  Mend the cause, and check again: {}\n", command_for("resume", {}, state.id))
            : fmt::format("  Have it mended:    {}\n  Or leave it out:   {}\n",
                          command_for("retry", breaker, state.id), command_for("drop", breaker, state.id));
  }
  return text + "To take it as it is, add --allow-red.\n";
}

std::string describe_conflict(const Delivery& delivery, const RunState& state, bool to_branch) {
  const std::string paths = list_paths(delivery.conflicts);
  const std::string rebase = command_for("rebase", {}, state.id);
  if (delivery.has_open_database) {
    return fmt::format(
        "Nothing is changed: the run's work changes an SQLite database that is open, or was not closed: {}\n"
        "Do not delete that file, as the database is not whole without it. End the program that uses the "
        "database, or run `sqlite3 DATABASE .tables` once, and apply again.\n",
        paths);
  }
  if (delivery.is_obstructed) {
    return fmt::format(
        "Nothing is changed: the run's work would write over what git does not look after: {}\n"
        "Such a file is ignored, holds credentials, is marked as unchanged, or lies outside a sparse "
        "checkout or in a folder that you cannot write to.\n"
        "Move it aside or lift what keeps git from it, and apply again.\n",
        paths);
  }
  if (to_branch && !delivery.is_checked_out) {
    return fmt::format(
        "No branch is changed: the tasks changed files that were uncommitted when the run began: {}\n"
        "Commit those, move the work onto your commit with `{}`, and apply again.\n"
        "Or bring the work into your files: {}\n",
        paths, rebase, command_for("apply", {}, state.id));
  }
  return fmt::format(
      "Nothing is changed: the run's work conflicts with your files in {}\n"
      "Commit your changes to them, have the conflict resolved and checked with `{}`, and apply again.\n",
      paths, rebase);
}

std::string describe_new_history(const Delivery& delivery, const RunState& state, const std::string& branch) {
  if (delivery.moved_branch && delivery.commits == 0)
    return fmt::format("The branch {} holds the run's work already.\n", branch);
  std::string text =
      fmt::format("{} the branch {}{} {}{}.\n", delivery.moved_branch ? "Moved" : "Made", branch,
                  delivery.moved_branch ? " forward by" : ", with", counted(delivery.commits, "commit"),
                  delivery.is_checked_out ? "; your files have followed" : "");
  if (state.branch.base.uncommitted_count > 0)
    text += fmt::format("Its checks ran beside uncommitted files that it lacks: {}\n",
                        list_paths(state.branch.base.uncommitted));
  return text;
}

std::string describe_changes(const Delivery& delivery, const RunState& state, const std::string& branch) {
  std::string text = delivery.artifacts.written.empty() ? "Your files hold the run's work already.\n" : "";
  if (!branch.empty()) {
    text = describe_new_history(delivery, state, branch);
  } else if (!delivery.changed.empty()) {
    text = fmt::format("Changed {}, and committed nothing: {}\n", counted(delivery.changed.size(), "file"),
                       list_paths(delivery.changed));
    for (const std::string& path : delivery.deleted) text += fmt::format("Deleted {}\n", repair_utf8(path));
  }
  const auto& [artifacts, replaced] = delivery.artifacts;
  if (!artifacts.empty()) text += fmt::format("Artifacts: {}\n", list_paths(artifacts));
  if (!replaced.empty()) text += fmt::format("What they replaced is kept in {}\n", replaced.native());
  return text;
}

/// What the work that was handed over is, and what is not known of it.
std::string describe_standing(const Delivery& delivery, const RunState& state, const ApplyOptions& options) {
  std::string text;
  const std::set tasks(delivery.tasks.begin(), delivery.tasks.end());
  std::vector<std::string> unasked = delivery.tasks;
  for (const std::string& task : options.tasks) std::erase(unasked, task);
  if (!options.tasks.empty() && !unasked.empty())
    text += fmt::format("This includes the work that it builds on, of {}.\n", fmt::join(unasked, ", "));
  if (delivery.is_part) {
    text +=
        "This part was not gated by itself, only together with the run's other work. To have it gated, take "
        "the "
        "other tasks out with `tgrun drop`.\n";
  } else if (std::ranges::any_of(state.graph.tasks(), [&](TaskIndex task) {
               return state.graph.status(task) != TaskStatus::done && !state.is_dropped(task) &&
                      !state.spec(task).is_unlisted();
             })) {
    text += fmt::format("The run is only partly done, so this is the work of its done tasks: {}\n",
                        describe_progress(state));
  }
  std::vector<std::string> unchecked;
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.graph.status(task) != TaskStatus::done ||
        (delivery.is_part && !tasks.contains(state.graph.id(task))))
      continue;
    if (!unproven_groups(state, task).empty() || !doubt_on(state, task).empty()) {
      if (const std::string why = why_unverified(state, task); !why.empty()) {
        text += fmt::format("{} is not verified: {}\n", state.graph.id(task), why);
      } else {
        unchecked.push_back(state.graph.id(task));
      }
    }
  }
  if (!unchecked.empty())
    text += fmt::format(
        "The closing gate is still to come, so the checks of these tasks have not run on the last tree: {}\n",
        list_paths(unchecked));
  return delivery.is_part ? text : text + describe_stale_commits(state);
}

}  // namespace

Result<int> apply_run(const RunState& state, const std::string& branch, const ApplyOptions& options,
                      bool json) {
  const auto engine = TGRUN_TRY(open_engine());
  const Delivery delivery = TGRUN_TRY(engine->apply(state.id, branch, options));
  if (delivery.tasks.empty() && delivery.changed.empty() && !was_refused(delivery)) {
    print_note("There is nothing to apply: no task has landed.\n");
    if (state.status == RunStatus::interrupted)
      print_note(
          fmt::format("The run was cut short. Go on with it: {}\n", command_for("resume", {}, state.id)));
    return exit_status::not_done;
  }
  const std::size_t moved_by = engine->branch_status(state.id).value_or(BranchStatus()).base_moved_by;
  if (json) print_as_json(delivery, state, moved_by);
  if (was_refused(delivery)) {
    print_note(delivery.red.empty() ? describe_conflict(delivery, state, !branch.empty())
                                    : describe_red_work(delivery, state));
    return exit_status::not_done;
  }
  print_note(describe_changes(delivery, state, branch) + describe_standing(delivery, state, options) +
             describe_moved_base(state, moved_by));
  return exit_status::ok;
}

}  // namespace tgrun::cli
