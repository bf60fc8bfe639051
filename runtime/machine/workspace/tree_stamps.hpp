#pragma once

#include <cstdint>
#include <span>

#include "runtime/machine/workspace/sweep.hpp"

namespace tgrun {

/// Names one version of what is at a path, by its inode and its change time, which no process can set back.
/// 0 if there is nothing.
using Stamp = std::uint64_t;
[[nodiscard]] Stamp stamp_at(const std::string& path);

/// Waits until the clock of the folder's file system has moved on. A write in the same tick as the last would
/// leave a stamp as it is.
void await_next_tick(const Path& folder);

/// Takes from a folder the mark by which a step's overlay mount says that nothing below it shows through.
void let_mount_show_through(const std::string& folder);

/// How a checkout may differ from its listing.
struct Differences {
  std::vector<const TreeListing::Entry*> files;    ///< Touched or missing, as may be a submodule's folder.
  std::vector<const TreeListing::Entry*> folders;  ///< Those that had to be read, or are missing.
  std::vector<Unlisted> unlisted;
  std::vector<std::string> shut;  ///< Folders that cannot be read.
};

/// The stamp that each path of a listing had when it was known to be right.
///
/// git has such stamps in its index, but reads, checks and writes all of that for any change, and reads every
/// folder to find new files. Here a folder whose stamp holds is not read, and git hears only of the rest.
class TreeStamps {
 public:
  /// `bytes` are as `bytes()` gave them for this listing. If they are not, nothing is known.
  explicit TreeStamps(ListingCache::Listing listing = std::make_shared<TreeListing>(),
                      std::string_view bytes = {});

  [[nodiscard]] const TreeListing& listing() const { return *listing_; }
  [[nodiscard]] std::string_view bytes() const;

  /// Goes over to another listing, and gives the files and submodules in which the two differ.
  std::vector<std::string> move_to(ListingCache::Listing next);
  void forget(std::string_view path);
  void forget_all();

  /// Forgets whatever differs. If no file `may_be_edited` in its place, only those in changed folders are
  /// looked at.
  [[nodiscard]] Differences compare(const Path& tree, bool may_be_edited);

  /// Takes new stamps, once the tracked files are right again.
  [[nodiscard]] Result<> renew(const Path& tree, const Differences& differences);

 private:
  enum class FolderState : std::uint8_t { same, changed, missing };

  [[nodiscard]] FolderState compare_folder(const Path& tree, const TreeListing::Entry& folder,
                                           Differences& found);
  void compare_files(const Path& tree, std::span<const TreeListing::Entry* const> files);
  void compare_on_all_cores(const Path& tree, std::span<const TreeListing::Entry* const> files);
  [[nodiscard]] Stamp& stamp_of(const TreeListing::Entry& entry);

  ListingCache::Listing listing_;
  std::vector<Stamp> stamps_;  ///< One for each entry, 0 where none is known.
};

}  // namespace tgrun
