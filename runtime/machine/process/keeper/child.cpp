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
class ShortcutGroup {
 public:
  ShortcutGroup() : leader_(static_cast<pid_t>(::syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr))) {
    if (leader_ == 0) ::_exit(0);
    if (leader_ > 0) ::setpgid(leader_, leader_);
  }
  ~ShortcutGroup() {
    if (leader_ > 0) ::waitpid(leader_, nullptr, static_cast<int>(__WCLONE));
  }

  /// Negative if there is none; joining that fails.
  [[nodiscard]] pid_t id() const { return leader_; }

 private:
  pid_t leader_;
};

pid_t shortcut_group() {
  static const ShortcutGroup group;
  return group.id();
}

/// What the child needs, made beforehand since it shares our memory until its exec.
struct ExecArguments {
  const Redirections* redirections;
  const char* directory;
  const char* shortcut;
  pid_t short_group;
  std::vector<char*> short_argv;
  std::vector<char*> argv;
  std::vector<char*> environment;
  volatile int failure = 0;
};

[[noreturn]] void exec_in_child(ExecArguments& exec) {
  sigset_t none;
  sigemptyset(&none);
  bool is_ready = ::chdir(exec.directory) == 0;
  for (const auto& [fd, as] : *exec.redirections) is_ready = is_ready && (fd < 0 || ::dup2(fd, as) >= 0);
  if (is_ready && ::sigprocmask(SIG_SETMASK, &none, nullptr) == 0) {
    if (exec.shortcut != nullptr && ::setpgid(0, exec.short_group) == 0)
      ::execve(exec.shortcut, exec.short_argv.data(), exec.environment.data());
    if (::setpgid(0, 0) == 0) ::execve(exec.argv.front(), exec.argv.data(), exec.environment.data());
  }
  exec.failure = errno;
  ::_exit(1);
}

/// Not posix_spawn, which maps a stack and asks after every signal's handler.
[[gnu::noinline]] pid_t fork_and_exec(ExecArguments& exec) {
  // NOLINTBEGIN(bugprone-unsafe-functions, clang-analyzer-*fork)
  const pid_t pid = ::vfork();
  if (pid == 0) exec_in_child(exec);
  // NOLINTEND(bugprone-unsafe-functions, clang-analyzer-*fork)
  return pid;
}

}  // namespace

pid_t start_child(const ProcessSpec& spec, const Redirections& redirections) {
  const auto shortcut = shortcut_for(spec);
  ExecArguments exec{&redirections,
                     spec.directory.c_str(),
                     shortcut ? shortcut->program.c_str() : nullptr,
                     shortcut ? shortcut_group() : 0,
                     shortcut ? pointers_to(shortcut->argv) : std::vector<char*>(),
                     pointers_to(spec.argv),
                     pointers_to(spec.environment)};
  const pid_t pid = fork_and_exec(exec);
  if (pid < 0) return 0;
  if (exec.failure == 0) return pid;
  ::waitpid(pid, nullptr, 0);
  errno = exec.failure;
  return 0;
}

}  // namespace tgrun::keeper
