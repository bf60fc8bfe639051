#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "messages/error.hpp"
#include "messages/ids.hpp"
#include "messages/path.hpp"

// What an engine's calls give, other than a run or its report.

namespace tgrun {

struct DeliveredArtifacts {
  std::vector<std::string> written;
  Path replaced;  ///< Holds what was in their place, if anything was.
};

/// What to apply, if not all that has landed and only if it is green.
struct ApplyOptions {
  std::vector<std::string> tasks;  ///< Just these, and what they need.
  bool allow_red = false;          ///< Also work on which the closing gate has found a check red.
};

/// What applying a run's work did.
struct Delivery {
  std::vector<std::string> conflicts;  ///< If there are any, nothing was changed.
  std::vector<std::string> changed;
  std::vector<std::string> deleted;  ///< Those of the changed files that are gone.
  DeliveredArtifacts artifacts;
  std::size_t commits = 0;         ///< That had landed, or that the branch has gained.
  std::vector<std::string> tasks;  ///< Whose work it is. With none, nothing was done.
  std::vector<std::string> red;    ///< The tasks whose checks are red on it. Then nothing was changed.
  bool is_obstructed = false;      ///< The conflicts are files in the way, which no commit would resolve.
  bool has_open_database = false;  ///< Those are the logs of SQLite databases that the work changes.
  bool is_part = false;            ///< It is not the run's last tree, so no gate has seen it as it is.
  bool moved_branch = false;       ///< The branch was there already.
  bool is_checked_out = false;     ///< The branch is the current one, so files and index have followed.
};

/// What checking one done task again found.
struct Finding {
  std::string task;
  std::string commit;
  std::size_t checks = 0;
  std::string problem;    ///< Empty if all holds.
  std::string output;     ///< Of a red check.
  std::string broken_by;  ///< The task whose landing first made the gate red.
};

struct CommitRange {
  std::string from;
  std::string to;
};

/// A run's branch, as the user's repository has it now.
struct BranchStatus {
  bool is_deleted = false;
  bool has_diverged = false;           ///< It is behind, and no fast-forward would bring it to the tip.
  bool is_applied = false;             ///< The user's files were given all that has landed.
  bool is_merged = false;              ///< The user's branch has all that, or its pull request is merged.
  bool has_work = false;               ///< Not so after a question that was only researched.
  bool is_behind = false;              ///< It does not follow the run while it is checked out.
  std::vector<std::string> displaced;  ///< The refs that keep the commits which others had put on it.
  std::size_t base_moved_by = 0;       ///< The commits that the user's branch has gained since the base.
};

/// A run's work as it is handed over: a commit for each task that changed something.
struct DeliveredHistory {
  struct Commit {
    std::string task;
    std::string commit;
    std::string subject;
  };

  std::string base;  ///< The user's commit beneath them.
  std::string head;
  std::vector<Commit> commits;
  std::vector<std::string> conflicts;  ///< With files that were uncommitted. Then there is no history.
};

struct Restored {
  std::string checkpoint;
  std::string saved;  ///< The files as they were just before.
  std::vector<std::string> removed;
  std::vector<std::string> reopened;
};

/// An engine prunes the runs that are older than this by itself.
inline constexpr Duration default_retention = std::chrono::days(30);

struct Pruned {
  std::vector<RunId> removed;
  std::vector<RunId> live;  ///< Old enough, but in use.
  std::vector<Error> failures;
  std::size_t slot_pools = 0;
};

/// One thing that `tgrun doctor` looked at.
struct Symptom {
  enum class State : std::uint8_t {
    ok,
    note,  ///< It may be as intended.
    problem
  };

  std::string subject;
  State state = State::ok;
  std::string detail;
  std::string remedy;
  std::string output;
};
constexpr auto names_of(Symptom::State /*tag*/) {
  return std::array{"ok", "note", "problem"};
}

}  // namespace tgrun
