#pragma once

#include <functional>
#include <map>

#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// Where the files of a slot come from: the user's repository, and one for each submodule at any depth.
struct Source {
  Repository repository;
  std::map<std::string, Source, std::less<>> submodules;  ///< By path. One that is not to be had is missing.
  std::size_t lfs_files_lacking = 0;
  // Of a submodule in which the user has uncommitted files.
  std::string head;
  std::string with_uncommitted;  ///< A commit on top of that, which slots get in its place.

  /// For all of them.
  [[nodiscard]] std::vector<Path> lent_folders() const;
  /// Names the uncommitted files of all its submodules.
  [[nodiscard]] std::string uncommitted_trees() const;
};

using Warn = std::function<void(const std::string&)>;

/// Fetches whatever a slot of `base` needs and the user's clone lacks: submodules, LFS content, and the
/// objects that a partial clone left out. Every address comes from that commit or the user's settings, so
/// none from a worker. A submodule that the user has not initialised goes into `clones`, and theirs stays as
/// it is.
[[nodiscard]] Result<Source> gather_sources(Repository repository, const std::string& base,
                                            const Path& clones, const Warn& warn);

/// Has slots get the submodules of `base` as the user has them now. A base itself can only name their
/// commits.
[[nodiscard]] Result<> take_uncommitted_in_submodules(Source& source, const std::string& base,
                                                      const Warn& warn);

}  // namespace tgrun
