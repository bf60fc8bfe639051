#include "runtime/machine/store/run_lock.hpp"

#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

namespace tgrun {
namespace {

constexpr const char* notices_lock = "notices.lock";

struct flock whole_file() {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET};
}

/// Opens the file, and repeats `lock` while another process is in its way.
Result<Descriptor> lock_patiently(const Path& path, Duration patience, std::string_view if_busy,
                                  const auto& lock) {
  auto file = Descriptor::open(path, O_RDWR | O_CREAT);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!file || lock(file.get()) != 0) {
    if (!file || errno != EWOULDBLOCK) return cannot_go_on(errno_message("lock", path.native()));
    if (std::chrono::steady_clock::now() >= deadline) return cannot_go_on(std::string(if_busy));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return file;
}

}  // namespace

Result<RunLock> RunLock::take(const RunFolder& folder, Duration patience) {
  const std::string if_busy = fmt::format(
      "run {0} is already running: another tgrun holds it. Watch it with `tgrun status --run {0}`.",
      folder.id());
  return RunLock(TGRUN_TRY(lock_patiently(folder.engine_lock(), patience, if_busy, [](int fd) {
    auto range = whole_file();
    return ::fcntl(fd, F_OFD_SETLK, &range);
  })));
}

bool RunLock::is_held(const RunFolder& folder) {
  const auto file = Descriptor::open(folder.engine_lock(), O_RDONLY);
  auto range = whole_file();
  return file && ::fcntl(file.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

Result<> await_no_processes(const RunFolder& folder, Duration patience) {
  const std::string if_busy = fmt::format(
      "processes that run {} started earlier are still alive. End them and try again; `fuser -v {}` "
      "lists them.",
      folder.id(), folder.process_lock());
  const Descriptor file = TGRUN_TRY(lock_patiently(folder.process_lock(), patience, if_busy,
                                                   [](int fd) { return ::flock(fd, LOCK_EX | LOCK_NB); }));
  ::flock(file.get(), LOCK_UN);
  return {};
}

Descriptor lock_notices(const RunFolder& folder) {
  return Descriptor::open_locked(folder.root() / notices_lock, O_RDONLY | O_CREAT, LOCK_SH);
}

void await_notices(const RunFolder& folder) {
  std::ignore = Descriptor::open_locked(folder.root() / notices_lock, O_RDONLY, LOCK_EX);
}

}  // namespace tgrun
