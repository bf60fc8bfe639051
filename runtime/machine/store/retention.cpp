#include "runtime/machine/store/retention.hpp"

#include <sys/stat.h>

#include "runtime/machine/store/run_lock.hpp"
#include "runtime/machine/store/slot_pool.hpp"
#include "runtime/machine/workspace/run_branch.hpp"

namespace tgrun {
namespace {

bool written_before(const RunFolder& folder, Timestamp cutoff) {
  struct stat facts{};
  if (::stat(folder.events().c_str(), &facts) != 0 && ::stat(folder.root().c_str(), &facts) != 0)
    return false;
  return Timestamp(std::chrono::seconds(facts.st_mtim.tv_sec)) < cutoff;
}

Result<> remove_run(const RunFolder& folder, Launcher& launcher) {
  // Its repository may be gone by now.
  if (const auto workdir = read_file(folder.repository_note())) {
    const auto repository = Repository::open(launcher, *workdir, folder.scratch());
    if (repository) TGRUN_TRY(forget_run(*repository, RunRefs(folder.id())));
  }
  // The log goes first: what a crash leaves of the folder is then no run.
  TGRUN_TRY(remove_tree(folder.events()));
  return remove_tree(folder.root());
}

}  // namespace

Pruned prune(const Store& store, Timestamp cutoff, Launcher& launcher) {
  Pruned pruned;
  for (const RunFolder& folder : store.folders()) {
    // The store may have been pointed at a folder that has a runs/ of its own.
    if (!path_exists(folder.engine_lock()) || !written_before(folder, cutoff)) continue;
    // An engine takes a new run's lock under this one, so a run that is just being made is safe too.
    auto catalog = store.lock_catalog();
    const auto lock = RunLock::take(folder, {});
    if (!lock || !await_no_processes(folder, {})) {
      lock || RunLock::is_held(folder) ? pruned.live.push_back(folder.id())
                                       : pruned.failures.push_back(lock.error());
      continue;
    }
    catalog = Descriptor();
    const auto removed = remove_run(folder, launcher);
    removed ? pruned.removed.push_back(folder.id()) : pruned.failures.push_back(removed.error());
  }
  const auto pools = SlotPool::prune(store.slot_pools(), cutoff);
  pruned.slot_pools = pools.value_or(0);
  if (!pools) pruned.failures.push_back(pools.error());
  return pruned;
}

}  // namespace tgrun
