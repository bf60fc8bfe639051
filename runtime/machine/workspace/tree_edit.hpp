#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "runtime/machine/workspace/tree_listing.hpp"

namespace tgrun {

/// A file, a link or a submodule as a tree holds it. With a mode of all zeros there is none.
struct Leaf {
  std::string mode = "000000";
  std::string id;

  [[nodiscard]] bool exists() const { return mode != "000000"; }
};
using Leaves = std::map<std::string, Leaf>;  ///< By path.

/// Writes the tree of `listing` with these leaves, each in the place of whatever is in its way. It writes
/// only the folders above them, where an index would cost as much as the whole tree.
[[nodiscard]] Result<std::string> edit_tree(const Git& git, const TreeListing& listing, const Leaves& leaves,
                                            std::size_t id_bytes);

/// Puts the leaves into the index of `git`.
[[nodiscard]] Result<> add_to_index(const Git& git, const Leaves& leaves);

}  // namespace tgrun
