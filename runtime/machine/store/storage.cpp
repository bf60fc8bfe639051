#include "runtime/machine/store/storage.hpp"

#include <cstdlib>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/io/descriptor.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/machine/process/environment.hpp"

namespace tgrun {
namespace {

/// Steps are processes, which need files. So a store in memory is a folder of the kernel's memory file
/// system.
constexpr const char* memory_folder = "/dev/shm";

struct HeldFolder {
  Descriptor lock;
  TemporaryFile folder;
};

/// A program that was killed has left its store behind, and no longer holds the lock on it.
void remove_abandoned_stores() {
  for (const Path& mark : find_paths(memory_folder, "tgrun-store-*/held")) {
    const auto folder = Descriptor::open(mark.parent_path(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    struct stat facts{};
    if (folder && ::fstat(folder.get(), &facts) == 0 && facts.st_uid == ::geteuid() &&
        ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0)
      std::ignore = remove_tree(mark.parent_path());
  }
}

}  // namespace

/// Without links, since a sandbox mounts by real paths.
Storage::Storage(const Path& home) {
  std::error_code error;
  home_ = weakly_canonical(absolute(home, error), error);
  if (error) home_ = absolute(home, error);
}

Result<Storage> Storage::of_user() {
  Path home;
  if (const auto own = own_variable("TGRUN_HOME")) {
    home = *own;
  } else if (const auto state = own_variable("XDG_STATE_HOME")) {
    home = Path(*state) / "tgrun";
  } else if (const auto user = own_variable("HOME")) {
    home = Path(*user) / ".local/state/tgrun";
  } else {
    return cannot_go_on("there is no place for runs: set TGRUN_HOME or HOME");
  }
  return Storage(home);
}

Result<Storage> Storage::in_memory() {
  remove_abandoned_stores();
  std::string home = Path(memory_folder) / "tgrun-store-XXXXXX";
  if (::mkdtemp(home.data()) == nullptr) return cannot_go_on(errno_message("create", home));
  const std::shared_ptr<HeldFolder> held(
      new HeldFolder{Descriptor::open_locked(home, O_RDONLY, LOCK_EX), TemporaryFile(home)});
  if (!held->lock) return cannot_go_on(errno_message("lock", home));
  TGRUN_TRY(write_file(Path(home) / "held", ""));
  Storage storage(home);
  storage.owner_ = held;
  return storage;
}

}  // namespace tgrun
