#include "runtime/machine/process/keeper/child.hpp"

#include <cerrno>
#include <csignal>

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/machine/process/keeper/shortcut.hpp"
#include "runtime/machine/process/spawn.hpp"

namespace tgrun::keeper {
namespace {

/// The process group of programs that start without a shell. Under a shell they would not lead their group,
/// and one that did could not call setsid. So the leader is a child that has ended. It has no exit signal,
/// which hides it from a plain `waitpid`.
class LedGroup {
 public:
  LedGroup() : leader_(static_cast<pid_t>(::syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr))) {
    if (leader_ == 0) ::_exit(0);
    if (leader_ > 0) ::setpgid(leader_, leader_);
  }
  ~LedGroup() {
    if (leader_ > 0) ::waitpid(leader_, nullptr, __WCLONE);
  }

  /// Negative if there is none; joining that fails.
  [[nodiscard]] pid_t id() const { return leader_; }

 private:
  pid_t leader_;
};

pid_t led_group() {
  static const LedGroup group;
  return group.id();
}

/// What the child needs, made beforehand since it shares our memory until its exec.
struct Birth {
  const Passing* passing;
  const char* directory;
  const char* shortcut;
  pid_t short_group;
  std::vector<char*> short_argv;
  std::vector<char*> argv;
  std::vector<char*> environment;
  volatile int failure = 0;
};

[[noreturn]] void become(Birth& birth) {
  sigset_t none;
  sigemptyset(&none);
  bool is_ready = ::chdir(birth.directory) == 0;
  for (const auto& [fd, as] : *birth.passing) is_ready = is_ready && (fd < 0 || ::dup2(fd, as) >= 0);
  if (is_ready && ::sigprocmask(SIG_SETMASK, &none, nullptr) == 0) {
    if (birth.shortcut != nullptr && ::setpgid(0, birth.short_group) == 0)
      ::execve(birth.shortcut, birth.short_argv.data(), birth.environment.data());
    if (::setpgid(0, 0) == 0) ::execve(birth.argv.front(), birth.argv.data(), birth.environment.data());
  }
  birth.failure = errno;
  ::_exit(1);
}

/// Not posix_spawn, which maps a stack and asks after every signal's handler.
[[gnu::noinline]] pid_t give(Birth& birth) {
  // NOLINTBEGIN(bugprone-unsafe-functions, clang-analyzer-*fork)
  const pid_t pid = ::vfork();
  if (pid == 0) become(birth);
  // NOLINTEND(bugprone-unsafe-functions, clang-analyzer-*fork)
  return pid;
}

}  // namespace

pid_t start_child(const ProcessSpec& spec, const Passing& passing) {
  const auto shortcut = shortcut_for(spec);
  Birth birth{&passing,
              spec.directory.c_str(),
              shortcut ? shortcut->program.c_str() : nullptr,
              shortcut ? led_group() : 0,
              shortcut ? pointers_to(shortcut->argv) : std::vector<char*>(),
              pointers_to(spec.argv),
              pointers_to(spec.environment)};
  const pid_t pid = give(birth);
  if (pid < 0) return 0;
  if (birth.failure == 0) return pid;
  ::waitpid(pid, nullptr, 0);
  errno = birth.failure;
  return 0;
}

}  // namespace tgrun::keeper
