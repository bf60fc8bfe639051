#pragma once

#include <string>
#include <vector>

#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

// A conflict is handed to an executor as files, so that it lasts until it is resolved, over any number of
// attempts. Either the file has markers that name a commit, or the other version lies beside it as
// `NAME~COMMIT`, a *side file*.

/// The merged tree for an executor to resolve. A side file that stands for a deletion is empty.
[[nodiscard]] Result<std::string> tree_to_resolve(const Repository& repository,
                                                  const Repository::Merge& merged, const std::string& ours,
                                                  const std::string& theirs);

/// The merged tree, with these of its conflicts as `side` has them.
[[nodiscard]] Result<std::string> decide_for(const Repository& repository, const std::string& side,
                                             const Repository::Merge& merged);

/// The tree without the side files whose own file the executor has changed since `start`, and so decided on.
[[nodiscard]] Result<std::string> without_settled_side_files(const Repository& repository,
                                                             const std::string& base,
                                                             const std::string& start,
                                                             const std::string& tree);

struct Unresolved {
  std::vector<std::string> marked;
  std::vector<std::string> side_files;
};

/// The conflicts that `tree` holds and `base` does not.
[[nodiscard]] Result<Unresolved> find_unresolved(const Repository& repository, const std::string& base,
                                                 const std::string& tree);

/// The files with more lines that look like a marker than their two sides account for.
struct Remnants {
  std::vector<std::string> certain;
  std::vector<std::string> doubtful;  ///< Only `=======`, in a file that has such lines of its own.
};

/// Among the `files` that had conflicts in `start`.
[[nodiscard]] Result<Remnants> find_remnants(const Repository& repository, const std::string& start,
                                             const std::string& tree, const std::vector<std::string>& files);

}  // namespace tgrun
