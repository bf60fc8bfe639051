#include "runtime/machine/workspace/tree_stamps.hpp"

#include <array>
#include <atomic>
#include <cstring>
#include <thread>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <xxhash.h>

#include "runtime/base/io/descriptor.hpp"

namespace tgrun {
namespace {

Stamp stamp_from(const struct stat& facts) {
  const std::array<std::int64_t, 5> parts{facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec, facts.st_size,
                                          facts.st_mode, static_cast<std::int64_t>(facts.st_ino)};
  return XXH3_64bits(parts.data(), sizeof parts) | 1U;
}

Stamp stamp_in(int folder, const char* name) {
  struct stat facts{};
  return ::fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) == 0 ? stamp_from(facts) : 0;
}

std::string place_of(const Path& tree, const TreeListing::Entry& entry) {
  return (tree.native() + '/').append(entry.path);
}

/// Listings share their text, so most entries are the same bytes.
bool is_same_entry(const TreeListing::Entry& left, const TreeListing::Entry& right) {
  return left.id.data() == right.id.data() ||
         (left.id == right.id && left.mode == right.mode && left.path == right.path);
}

}  // namespace

Stamp stamp_at(const std::string& path) {
  return stamp_in(AT_FDCWD, path.c_str());
}

void await_next_tick(const Path& folder) {
  constexpr int max_milliseconds = 2500;
  const Descriptor clock = Descriptor::open(folder / "clock", O_WRONLY | O_CREAT);
  const auto now = [&] {
    struct stat facts{};
    ::futimens(clock.get(), nullptr);
    ::fstat(clock.get(), &facts);
    return std::pair(facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
  };
  const auto start = now();
  for (int waited = 0; waited < max_milliseconds && now() == start; ++waited)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void let_mount_show_through(const std::string& folder) {
  ::lremovexattr(folder.c_str(), "user.overlay.opaque");
}

TreeStamps::TreeStamps(ListingCache::Listing listing, std::string_view bytes)
    : listing_(std::move(listing)), stamps_(listing_->entries().size()) {
  if (!bytes.empty() && bytes.size() == this->bytes().size())
    std::memcpy(stamps_.data(), bytes.data(), bytes.size());
}

std::string_view TreeStamps::bytes() const {
  return {reinterpret_cast<const char*>(stamps_.data()), stamps_.size() * sizeof(Stamp)};
}

Stamp& TreeStamps::stamp_of(const TreeListing::Entry& entry) {
  return stamps_[static_cast<std::size_t>(&entry - listing_->entries().data())];
}

std::vector<std::string> TreeStamps::move_to(ListingCache::Listing next) {
  std::vector<std::string> differing;
  if (next == listing_) return differing;
  const auto note = [&](const TreeListing::Entry& entry) {
    if (entry.kind != TreeListing::Kind::folder) differing.emplace_back(entry.path);
  };
  TreeStamps moved(std::move(next));
  auto old = listing_->entries().begin();
  const auto end = listing_->entries().end();
  for (const TreeListing::Entry& entry : moved.listing().entries()) {
    while (old != end && !is_same_entry(*old, entry) && old->key() <= entry.key()) note(*old++);
    if (old != end && is_same_entry(*old, entry)) {
      moved.stamp_of(entry) = stamp_of(*old++);
    } else {
      note(entry);
    }
  }
  std::for_each(old, end, note);
  *this = std::move(moved);
  return differing;
}

void TreeStamps::forget(std::string_view path) {
  if (const TreeListing::Entry* entry = listing_->find(path)) stamp_of(*entry) = 0;
}

void TreeStamps::forget_all() {
  std::ranges::fill(stamps_, 0);
}

TreeStamps::FolderState TreeStamps::compare_folder(const Path& tree, const TreeListing::Entry& folder,
                                                   Differences& found) {
  struct stat facts{};
  if (::lstat(place_of(tree, folder).c_str(), &facts) != 0 || !S_ISDIR(facts.st_mode))
    return FolderState::missing;
  if (stamp_from(facts) == stamp_of(folder)) return FolderState::same;
  if (auto unlisted = unlisted_in(tree, std::string(folder.path) + '/', *listing_)) {
    std::ranges::move(*unlisted, std::back_inserter(found.unlisted));
  } else {
    found.shut.emplace_back(folder.path);
  }
  return FolderState::changed;
}

/// Each from its folder, which spares the kernel the walk there.
void TreeStamps::compare_files(const Path& tree, std::span<const TreeListing::Entry* const> files) {
  Descriptor folder;
  std::string_view open_path;
  for (const TreeListing::Entry* file : files) {
    const std::string_view above = file->path.substr(0, file->path.rfind('/') + 1);
    if (!folder || above != open_path) {
      folder = Descriptor::open((tree.native() + '/').append(above), O_PATH | O_DIRECTORY);
      open_path = above;
    }
    // A listing has a zero after the path of a file.
    if (stamp_in(folder.get(), file->path.data() + above.size()) != stamp_of(*file)) stamp_of(*file) = 0;
  }
}

/// Each thread takes a batch at a time, so that none waits for one whose core has other work.
void TreeStamps::compare_on_all_cores(const Path& tree, std::span<const TreeListing::Entry* const> files) {
  constexpr std::size_t batch_size = 500;
  constexpr std::size_t max_threads = 8;
  std::atomic<std::size_t> next = 0;
  const auto take_batches = [&] {
    for (std::size_t at = next.fetch_add(batch_size); at < files.size(); at = next.fetch_add(batch_size))
      compare_files(tree, files.subspan(at, std::min(batch_size, files.size() - at)));
  };
  const auto threads =
      std::min<std::size_t>({std::thread::hardware_concurrency(), max_threads, files.size() / batch_size});
  std::vector<std::jthread> others;
  while (others.size() + 1 < threads) others.emplace_back(take_batches);
  take_batches();
}

Differences TreeStamps::compare(const Path& tree, bool may_be_edited) {
  Differences found;
  if (auto unlisted = unlisted_in(tree, "", *listing_)) {
    found.unlisted = std::move(*unlisted);
  } else {
    found.shut.emplace_back(".");
  }
  std::vector<const TreeListing::Entry*> doubtful;
  std::vector<FolderState> above{FolderState::changed};  // The tree's own folder, and those on the way down.
  for (const TreeListing::Entry& entry : listing_->entries()) {
    above.resize(entry.depth + 1U);
    FolderState state = above.back();
    if (entry.kind == TreeListing::Kind::file) {
      if (state == FolderState::missing) stamp_of(entry) = 0;
      if (stamp_of(entry) != 0 && (may_be_edited || state == FolderState::changed))
        doubtful.push_back(&entry);
      continue;
    }
    if (state != FolderState::missing) state = compare_folder(tree, entry, found);
    if (entry.kind == TreeListing::Kind::folder) above.push_back(state);
    if (state == FolderState::same) continue;
    stamp_of(entry) = 0;
    found.folders.push_back(&entry);
    if (state == FolderState::missing && entry.kind == TreeListing::Kind::submodule)
      found.files.push_back(&entry);
  }

  compare_on_all_cores(tree, doubtful);

  for (auto stamp = stamps_.begin(); (stamp = std::find(stamp, stamps_.end(), 0)) != stamps_.end(); ++stamp) {
    const TreeListing::Entry& entry = listing_->entries().begin()[stamp - stamps_.begin()];
    if (entry.kind == TreeListing::Kind::file) found.files.push_back(&entry);
  }
  return found;
}

Result<> TreeStamps::renew(const Path& tree, const Differences& differences) {
  for (const TreeListing::Entry* file : differences.files) stamp_of(*file) = stamp_at(place_of(tree, *file));
  for (const TreeListing::Entry* folder : differences.folders) {
    const std::string place = place_of(tree, *folder);
    let_mount_show_through(place);
    // One that holds more than the listing has is read each time.
    const bool is_exact = TGRUN_TRY(unlisted_in(tree, std::string(folder->path) + '/', *listing_)).empty();
    stamp_of(*folder) = is_exact ? stamp_at(place) : 0;
  }
  return {};
}

}  // namespace tgrun
