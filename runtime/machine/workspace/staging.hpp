#pragma once

#include <span>

#include "runtime/machine/workspace/checkout.hpp"
#include "runtime/machine/workspace/strays.hpp"

namespace tgrun {

/// What a slot's tree holds, as far as it can be committed.
struct SlotContents {
  std::string tree;
  std::vector<std::string> uncommittable;  ///< Nested repositories, edited submodules, unreadable files.
  Strays strays;
  std::vector<std::string> leaks;  ///< Files that a secret was taken out of.
};

/// As `git add --all` would, but git sees only the files that were touched. It leaves out the paths in
/// `never`, and lets none of the `secrets`, or a private key, into the repository's objects. A database's log
/// is folded into it, unless the `task`'s words name the log.
[[nodiscard]] Result<SlotContents> stage_slot(std::span<Checkout> checkouts, const PathSet& never,
                                              const std::vector<std::string>& secrets, std::string_view task);

/// For a path that a step has named: whether it leads neither out of the tree nor into a .git.
[[nodiscard]] bool stays_in_tree(std::string_view path);

/// Those of the new files that no rule of git's or tgrun's ignores.
[[nodiscard]] Result<std::vector<std::string>> without_ignored(const Checkout& whole,
                                                               std::vector<std::string> paths);

}  // namespace tgrun
