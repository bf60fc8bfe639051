#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/core/state/attempt.hpp"
#include "runtime/core/state/search.hpp"

namespace tgrun {

/// How far a done task's checks have come on one tip, with the tests from before its edits.
struct OldTestsRun {
  std::string tip;
  std::uint64_t done_seq = 0;
  std::size_t edit = 0;  ///< Among the task's attempts that have landed some.
  std::size_t position = 0;
  std::size_t reds = 0;
  std::shared_ptr<const StepRecord> red;  ///< The first.
};

/// What is known of the done tasks' checks on the run's latest tree.
///
/// A *version* names a tree: the number of landings that made it, or in a shared folder an event's `seq`.
struct Closing {
  bool is_due = false;           ///< An agent has worked, or a landing has left checks out.
  std::uint64_t changed_at = 0;  ///< The first version that has the latest tree.
  std::string tree;
  std::uint64_t tests_removed_seq = 0;         ///< When work that may remove tests was last passed on.
  std::map<GroupKey, std::uint64_t> green_at;  ///< The latest version on which each group was green.
  std::map<GroupKey, Search> searches;
  std::map<std::string, OldTestsRun, std::less<>> old_tests;  ///< By task.

  /// A commit on which a group should be green, which a search puts in the place of this version.
  struct Control {
    std::uint64_t version = 0;
    std::string commit;
  };
  std::uint64_t rebuilt_up_to = 0;  ///< No gate has seen the versions up to this one.
  std::map<GroupKey, Control> controls;

  /// For each task that was sent back or could not land, the tasks whose checks it broke.
  std::map<std::string, std::vector<std::string>, std::less<>> broken_by;

  [[nodiscard]] std::uint64_t last_green(GroupKey group) const {
    const auto found = green_at.find(group);
    return found == green_at.end() ? 0 : found->second;
  }

  void note_green(GroupKey group, std::uint64_t version) {
    green_at[group] = std::max(last_green(group), version);
  }
  void note_change(std::uint64_t version) {
    changed_at = version;
    searches.clear();
  }
};

}  // namespace tgrun
