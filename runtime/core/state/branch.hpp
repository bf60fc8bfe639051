#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "messages/events.hpp"
#include "runtime/core/state/attempt.hpp"
#include "runtime/core/state/search.hpp"

namespace tgrun {

struct Landing {
  std::string task;
  std::string commit;
  std::string tree;
  std::string work;        ///< The commit that was merged to make it.
  bool is_orphan = false;  ///< Its task has left the plan.
};

/// The tasks that have landed edits to tests without `may_change`.
struct TestEdits {
  std::string unedited;  ///< The commit that the first of them started from.
  std::vector<std::string> tasks;
};

/// A list of checks that a batch has to pass.
struct Trial {
  std::string runner;  ///< The member whose steps these are.
  GateList list;       ///< Each check has its owner's name.
  /// The search's tree 0: a member's own work, or for the checks of a task that has landed, the tip.
  std::string control;
  std::size_t first = 0;  ///< Tree 1 is the candidate at this place in the line.
  bool is_members = false;
  Search search;
};

/// The whole line, while it is being gated.
struct Batch {
  std::vector<Trial> trials;
  std::vector<GroupKey> proven;  ///< By the last member's own gate, which ran on the same tree.
  bool leaves_checks_out = false;
};

/// The run's line of commits, in worktree isolation. Candidates are merged one on top of the other, and land
/// as a batch. One that is red or is put down leaves the line with all behind it, which are merged again.
struct Branch {
  BaseSet base;
  std::vector<Landing> landings;
  std::vector<Landing> line;  ///< The first lies on the tip, and each other on the one before it.
  std::optional<Batch> batch;
  std::size_t neighbours_gated = 0;  ///< How many trials of earlier landings the batches so far have run.
  TestEdits test_edits;
  std::size_t base_checks_passed = 0;
  bool allow_red_base = false;
  std::string red_base;                       ///< The task whose latest step found the base red.
  bool reads_task_name = false;               ///< Then equal checks of two tasks may give different answers.
  std::map<std::string, Baseline> baselines;  ///< What checks have said of the commits that tasks start from.

  // See rebuild.hpp.
  bool is_rebuild_due = false;
  std::optional<BaseSet> next_base;
  bool is_base_check_due = false;  ///< A rebase had no need to check its base, so the next work does.
  bool is_base_unchecked = false;  ///< Work has to land on a new base, on which no check has run.
  std::vector<std::string> former_tips;
  std::vector<std::string>
      moving;  ///< The tasks whose work was taken off, in the order in which they return.

  [[nodiscard]] const std::string& tip() const {
    return landings.empty() ? base.commit : landings.back().commit;
  }

  /// What the next candidate is merged onto.
  [[nodiscard]] const std::string& end_of_line() const { return line.empty() ? tip() : line.back().commit; }

  /// The whole line, for a task that is not in it.
  [[nodiscard]] std::span<const Landing> ahead_of(std::string_view task) const {
    return {line.begin(), std::ranges::find(line, task, &Landing::task)};
  }

  [[nodiscard]] bool is_in_line(std::string_view task) const { return ahead_of(task).size() < line.size(); }

  [[nodiscard]] bool may_yet_land(std::string_view commit) const {
    return std::ranges::count(line, commit, &Landing::commit) > 0;
  }

  [[nodiscard]] bool holds(std::string_view commit) const {
    const auto is_it = [&](const Landing& landing) { return landing.commit == commit; };
    return std::ranges::any_of(std::views::reverse(landings), is_it) || commit == base.commit;
  }

  /// How many landings had been made with this one; 0 if it is none.
  [[nodiscard]] std::size_t version_of(std::string_view commit) const {
    return static_cast<std::size_t>(
        landings.rend() - std::ranges::find(landings.rbegin(), landings.rend(), commit, &Landing::commit));
  }

  void drop_from_line(std::string_view task) {
    if (is_in_line(task)) batch.reset();
    line.resize(ahead_of(task).size());
  }
};

}  // namespace tgrun
