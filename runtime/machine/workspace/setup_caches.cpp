#include "runtime/machine/workspace/setup_caches.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/machine/workspace/clone_file.hpp"

namespace tgrun {
namespace {

Result<> clone_whole(const Path& from, const Path& to) {
  TGRUN_TRY(clone_file(from, to));
  if (std::error_code error; !is_directory(symlink_status(from, error))) return {};
  for (const Path& entry : list_folder(from)) TGRUN_TRY(clone_whole(entry, to / entry.filename()));
  return {};
}

Result<> add_newer(const Path& source, const Descriptor& target, const Path& draft) {
  for (const Path& entry : list_folder(source)) {
    const Path name = entry.filename();
    struct stat ours{};
    struct stat theirs{};
    if (::lstat(entry.c_str(), &ours) != 0) continue;
    const bool is_there = ::fstatat(target.get(), name.c_str(), &theirs, AT_SYMLINK_NOFOLLOW) == 0;
    if (is_there && S_ISDIR(ours.st_mode)) {
      const Descriptor inner(
          ::openat(target.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
      if (inner) TGRUN_TRY(add_newer(entry, inner, draft));
      continue;
    }
    // An empty file is a lock, which somebody may hold.
    const bool is_better =
        ours.st_size > 0 && (theirs.st_size == 0 || ours.st_mtim.tv_sec > theirs.st_mtim.tv_sec);
    if (is_there && !is_better) continue;
    const TemporaryFile copy(draft);
    TGRUN_TRY(clone_whole(entry, draft));
    ::renameat(AT_FDCWD, draft.c_str(), target.get(), name.c_str());  // A step may have been quicker.
  }
  return {};
}

Path mark_of_success(const SlotPool::Lease& setups) {
  return setups.folder.native() + ".succeeded";
}

}  // namespace

Result<> withhold_caches(const SlotPool::Lease& setups) {
  return remove_tree(mark_of_success(setups));
}

Result<> hand_on_caches(const SlotPool::Lease& setups, const SlotPool& pool) {
  const Path draft = setups.folder.native() + ".draft";
  TGRUN_TRY(remove_tree(draft));
  for (const Path& caches : {pool.caches(SlotPool::Kind::work), pool.caches(SlotPool::Kind::check)}) {
    TGRUN_TRY(make_private_folder(caches));
    TGRUN_TRY(add_newer(setups.folder, Descriptor::open(caches, O_PATH | O_DIRECTORY), draft));
  }
  return write_file(mark_of_success(setups), "");
}

void refill_caches(const SlotPool& pool) {
  for (const SlotPool::Lease& setups : pool.lease_all_free(SlotPool::Kind::setup)) {
    // If this fails, a step that may download does so.
    if (path_exists(mark_of_success(setups))) std::ignore = hand_on_caches(setups, pool);
  }
}

}  // namespace tgrun
