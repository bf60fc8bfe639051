#pragma once

#include <optional>

#include "runtime/machine/workspace/tree_listing.hpp"

namespace tgrun {

/// A commit's files in a folder, with the submodules that the user has, as plain files. Its index lies
/// outside.
class Checkout {
 public:
  /// `git` is the engine's, on the right objects. `original` is the user's folder of the same files.
  Checkout(const Git& git, const Git& users_git, Path tree, Path index, Path original);

  [[nodiscard]] const Git& git() const { return git_; }

  /// Makes every tracked file what the commit has. All else in the folder is left, except inside submodules.
  [[nodiscard]] Result<> write(const std::string& commit, const TreeListing& listing) const;

  /// The submodules whose files are no longer those of the commit.
  [[nodiscard]] Result<std::vector<std::string>> edited_submodules(const TreeListing& listing) const;

 private:
  /// Nothing for one that the user has not initialised.
  [[nodiscard]] Result<std::optional<Checkout>> submodule(std::string_view path) const;

  Git git_;
  Path tree_;
  Path index_;
  Path original_;
  Git users_git_;
};

}  // namespace tgrun
