#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

// The `.git` in a slot. A worker controls its settings and hooks, so the engine never runs git on it: it
// writes it by hand before a step, and afterwards reads a few plain files of it.

/// The slot's own branch. The user cannot have one of this name, since the runs' branches lie below it.
inline constexpr std::string_view slot_branch = "tgrun";

/// Makes the repository anew, with `commit` on the slot's branch and a copy of `index`.
[[nodiscard]] Result<> lend_git(const Repository& repository, const Path& tree, const std::string& commit,
                                const Path& index);

/// What a worker has done with its git. Every id has the form of one, and may still name nothing.
struct GitUse {
  /// A `git checkout COMMIT -- PATH`, a `git restore` or a `git read-tree -u`, which leave no mark in the
  /// reflog.
  struct PathCheckout {
    std::string source;
    bool is_sweeping = false;  ///< It named no file or folder, but `.` or the like.
    PathSet differing;         ///< The files that were not as the source has them afterwards.
  };

  bool is_gone = false;      ///< The repository was removed or replaced, so nothing is known.
  bool hides_files = false;  ///< By a sparse checkout, or on an orphan branch.
  std::string head;
  /// For each commit that HEAD was at, the one that had been checked out to make it.
  std::map<std::string, std::string> foundations;
  std::vector<std::string> reset_from;  ///< The foundations that a reset left, perhaps not with their files.
  std::vector<std::string> side_tips;   ///< Of its other branches, and of any detached HEAD that it left.
  std::vector<std::string> stashes;
  std::set<std::string, std::less<>> commits;  ///< That it has written a message for.
  std::vector<PathCheckout> path_checkouts;

  [[nodiscard]] std::string foundation_of(const std::string& commit) const;
};

[[nodiscard]] GitUse read_git_use(const Repository& repository, const Path& tree, const std::string& start);

/// The messages of the worker's own commits between `start` and its HEAD, the oldest first.
[[nodiscard]] Result<std::vector<std::string>> read_commit_messages(const Repository& repository,
                                                                    const Path& tree, const GitUse& use,
                                                                    const std::string& start);

/// Writes the worker's index to `copy`. False if it has none, or still has the one that was `lent`.
[[nodiscard]] bool copy_workers_index(const Path& tree, const Path& lent, const Path& copy);

/// Links the objects that the worker has made into a new `folder`, with nothing else that git would heed.
[[nodiscard]] Result<> link_workers_objects(const Path& tree, const Path& folder);

}  // namespace tgrun
