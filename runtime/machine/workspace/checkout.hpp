#pragma once

#include "runtime/machine/workspace/sources.hpp"
#include "runtime/machine/workspace/tree_stamps.hpp"

namespace tgrun {

/// A commit's files in a folder of a slot: the whole tree, or one submodule in it. Its index and its stamps
/// lie outside.
class Checkout {
 public:
  /// The checkout of `commit` in `slot/tree`, and after it those of its submodules. The files are as they
  /// were.
  [[nodiscard]] static Result<std::vector<Checkout>> open_all(const Source& source, const Path& slot,
                                                              const std::string& commit);

  [[nodiscard]] const Repository& repository() const { return source_->repository; }
  /// The engine's, in this tree.
  [[nodiscard]] const Git& git() const { return git_; }
  [[nodiscard]] const Path& tree() const { return tree_; }
  [[nodiscard]] const Path& index() const { return index_; }
  /// From the slot's tree: empty, or ending in a slash.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }
  [[nodiscard]] const std::string& commit() const { return commit_; }
  [[nodiscard]] const TreeListing& listing() const { return stamps_.listing(); }

  /// It leaves out what lies in the checkouts of submodules.
  [[nodiscard]] Differences compare();

  /// Has the files that are not as in `other` written anew, so that they are newer than what was built there.
  void outdate_changes_since(const std::string& other);

  /// Makes every tracked file what the commit has, once nothing is in its way.
  [[nodiscard]] Result<> write(const Differences& differences);
  /// After that: brings the index up to date, and gives the folder a new .git. It touches no other file of
  /// the tree.
  [[nodiscard]] Result<> renew_git() const;

  /// Notes that nobody will edit a file before this engine opens it again, which then need not look at each.
  [[nodiscard]] Result<> settle() const;

 private:
  Checkout(const Source& source, const Path& slot, std::string prefix, std::string commit);

  [[nodiscard]] Result<> load();
  [[nodiscard]] Result<> save(bool is_settled) const;
  [[nodiscard]] Result<> write_files(const Differences& differences);
  [[nodiscard]] Result<> write_named() const;
  [[nodiscard]] Path index_of_named() const { return index_.native() + ".named"; }

  const Source* source_;
  std::string prefix_;
  std::string head_;  ///< Of its .git. In a submodule the files may have the user's uncommitted edits on top.
  std::string commit_;
  Path tree_;
  Path index_;
  Path stamps_file_;
  Git git_;
  TreeStamps stamps_;
  std::string conversions_;  ///< Stands for all that makes a file differ from its blob.
  std::optional<std::vector<std::string>> outdated_in_index_;  ///< Nothing if no entry can be trusted.
  PathSet named_;  ///< What `write` has changed without the index.
  bool is_settled_ = false;
};

}  // namespace tgrun
