#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/workspace/git.hpp"

namespace tgrun {

// Trees and commits go straight into the object folder of a git that is `in_private`, as a call of git for
// each takes several times as long. Both functions give the id, which has `id_bytes`.

/// `entries` are as a tree object has them.
[[nodiscard]] Result<std::string> write_tree_object(const Git& git, std::string_view entries,
                                                    std::size_t id_bytes);

struct NewCommit {
  std::string tree;
  std::vector<std::string> parents;
  std::string_view name;  ///< Of its author and committer.
  std::string_view email;
  std::string_view message;
};

/// It is dated now, and is on the disk when this returns.
[[nodiscard]] Result<std::string> write_commit_object(const Git& git, const NewCommit& commit,
                                                      std::size_t id_bytes);

}  // namespace tgrun
