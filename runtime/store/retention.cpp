#include "runtime/store/retention.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "runtime/store/run_lock.hpp"

namespace tgrun {
namespace {

bool written_before(const RunFolder& folder, Timestamp cutoff) {
  struct stat facts{};
  if (::stat(folder.events().c_str(), &facts) != 0 && ::stat(folder.root().c_str(), &facts) != 0)
    return false;
  return Timestamp(std::chrono::seconds(facts.st_mtim.tv_sec)) < cutoff;
}

}  // namespace

Pruned prune(const Store& store, Timestamp cutoff) {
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
    // The log goes first: what a crash leaves of the folder is then no run.
    std::error_code error;
    std::filesystem::remove(folder.events(), error);
    catalog = Descriptor();
    if (!error) std::filesystem::remove_all(folder.root(), error);
    if (error) {
      pruned.failures.push_back(
          {Error::Kind::cannot_go_on,
           fmt::format("cannot remove {}: {}", folder.root().native(), error.message())});
    } else {
      pruned.removed.push_back(folder.id());
    }
  }
  return pruned;
}

}  // namespace tgrun
