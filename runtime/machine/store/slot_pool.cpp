#include "runtime/machine/store/slot_pool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <xxhash.h>

namespace tgrun {
namespace {

constexpr std::size_t slot_name_letters = 9;

std::string_view name_of(SlotPool::Kind kind) {
  if (kind == SlotPool::Kind::setup) return "setup";
  return kind == SlotPool::Kind::work ? "work" : "check";
}

/// A folder's lock lies beside it, so that it holds while the folder is removed.
Descriptor lock_beside(const Path& folder, int how) {
  return Descriptor::open_locked(folder.native() + ".lock", O_RDWR | O_CREAT, how);
}

}  // namespace

Result<SlotPool> SlotPool::open(const Path& pools, const Path& project) {
  TGRUN_TRY(make_private_folder(pools));
  // A store inside a repository stays out of its commits.
  if (!path_exists(pools / ".gitignore")) TGRUN_TRY(write_file(pools / ".gitignore", "*\n"));
  const Path root = pools / fmt::format("{:016x}", XXH3_64bits(project.c_str(), project.native().size()));
  Descriptor lock = lock_beside(root, LOCK_SH);
  if (!lock) return cannot_go_on(errno_message("lock", root.native()));
  ::futimens(lock.get(), nullptr);
  return SlotPool(root, std::move(lock));
}

Result<std::size_t> SlotPool::prune(const Path& pools, Timestamp cutoff, bool spares_unsaved_work) {
  std::size_t removed = 0;
  for (const Path& root : list_folder(pools)) {
    struct stat facts{};
    if (::stat((root.native() + ".lock").c_str(), &facts) != 0) continue;
    if (Timestamp(std::chrono::seconds(facts.st_mtim.tv_sec)) >= cutoff) continue;
    const Descriptor lock = lock_beside(root, LOCK_EX | LOCK_NB);
    if (!lock) continue;
    if (spares_unsaved_work && !find_paths(root, fmt::format("work-*/{}", unsaved_work)).empty()) continue;
    TGRUN_TRY(remove_tree(root));
    ++removed;
  }
  return removed;
}

Path SlotPool::caches(Kind kind) const {
  return root_ / fmt::format("caches-{}", name_of(kind));
}

Result<SlotPool::Lease> SlotPool::lease(Kind kind) const {
  TGRUN_TRY(make_private_folder(root_));
  for (std::size_t number = 0;; ++number) {
    // All of one length, so that one can stand for another in a binary file.
    const Path folder =
        root_ / fmt::format("{}-{:0{}}", name_of(kind), number, slot_name_letters - name_of(kind).size());
    if (Descriptor lock = lock_beside(folder, LOCK_EX | LOCK_NB)) return Lease{folder, std::move(lock)};
    if (errno != EWOULDBLOCK) return cannot_go_on(errno_message("lock", folder.native()));
  }
}

std::vector<SlotPool::Lease> SlotPool::lease_all_free(Kind kind) const {
  const std::string start = fmt::format("{}-", name_of(kind));
  std::vector<Lease> leases;
  for (const Path& folder : list_folder(root_)) {
    if (!folder.filename().native().starts_with(start) || folder.has_extension()) continue;
    if (Descriptor lock = lock_beside(folder, LOCK_EX | LOCK_NB)) leases.push_back({folder, std::move(lock)});
  }
  return leases;
}

}  // namespace tgrun
