#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/concurrency/recent_values.hpp"
#include "runtime/machine/workspace/git.hpp"

namespace tgrun {

/// Every path of a commit, folders included, in git's order: a folder comes right before what it holds.
class TreeListing {
 public:
  enum class Kind : std::uint8_t { absent, file, folder, submodule };
  struct Entry {
    Kind kind = Kind::absent;
    // These two spare a walk through all entries from reading their paths.
    bool holds_attributes = false;
    std::uint16_t depth = 0;  ///< How many folders it lies in.
    std::string_view mode;
    std::string_view id;
    std::string_view path;

    /// What the entries are sorted by: the path, with a slash after that of a folder.
    [[nodiscard]] std::string_view key() const {
      return {path.data(), path.size() + (kind == Kind::folder ? 1 : 0)};
    }
  };

  [[nodiscard]] static Result<TreeListing> of(const Git& git, const std::string& commit);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  /// Null if there is none.
  [[nodiscard]] const Entry* find(std::string_view path) const;
  [[nodiscard]] Kind kind_of(std::string_view path) const;
  /// What lies right in a folder, whose path is empty or ends in a slash.
  [[nodiscard]] std::vector<const Entry*> children_of(std::string_view folder) const;
  /// The files of this name, in any folder.
  [[nodiscard]] std::vector<const Entry*> files_named(std::string_view name) const;
  [[nodiscard]] const std::vector<Entry>& submodules() const { return submodules_; }
  /// Each `.gitattributes`.
  [[nodiscard]] const std::vector<Entry>& attribute_files() const { return attribute_files_; }

 private:
  friend class ListingCache;

  /// This listing with the output of `git diff-tree -r -t -z` applied.
  [[nodiscard]] TreeListing after(std::string changes) const;
  [[nodiscard]] std::vector<Entry>::const_iterator first_from(std::string_view key) const;
  void add(const Entry& entry);

  std::vector<std::shared_ptr<const std::string>> texts_;  ///< What the views point into.
  std::vector<Entry> entries_;
  std::vector<Entry> submodules_;
  std::vector<Entry> attribute_files_;
};

/// The listings that were last asked for. The commits of a run differ little, so git is asked only for the
/// difference from one of those.
class ListingCache {
 public:
  using Listing = std::shared_ptr<const TreeListing>;

  /// `commit` has to mean the same for ever, as an id does.
  [[nodiscard]] Result<Listing> get(const Git& git, const std::string& commit);

  /// The output of `git diff-tree -r -t -z`. An attempt's is needed for its inspection, its message, its
  /// listing and its survey.
  [[nodiscard]] Result<std::string> difference(const Git& git, const std::string& from,
                                               const std::string& to);

  /// Commits of one tree then share a listing.
  void note_tree(const std::string& commit, const std::string& tree);
  /// For a commit of the engine's that has one.
  void note_parent(const std::string& commit, const std::string& parent);
  /// Each is empty if none was noted.
  [[nodiscard]] std::string parent_of(const std::string& commit);
  [[nodiscard]] std::string tree_of(const std::string& commit);

 private:
  using NamedListing = std::pair<std::string, Listing>;

  /// Its tree, if that was noted.
  [[nodiscard]] std::string name_of(const std::string& commit);
  /// The listing of this name, which is then the latest; or else the one that is likely to differ least, if
  /// any.
  [[nodiscard]] NamedListing nearest_to(const std::string& name, const std::string& parents_name);

  RecentValues<std::string> differences_;
  std::mutex mutex_;
  std::map<std::string, std::string> trees_;
  std::map<std::string, std::string> parents_;
  std::vector<NamedListing> recent_;  ///< The latest is last.
};

}  // namespace tgrun
