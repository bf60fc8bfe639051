#include "runtime/process/keeper/child.hpp"

#include <cerrno>
#include <csignal>

#include <sys/wait.h>
#include <unistd.h>

#include "runtime/process/keeper/shortcut.hpp"
#include "runtime/process/spawn.hpp"

namespace tgrun::keeper {
namespace {

/// What the child needs, made beforehand since it shares our memory until its exec.
struct Birth {
  const Passing* passing;
  const char* directory;
  const char* shortcut;
  std::vector<char*> short_argv;
  std::vector<char*> argv;
  std::vector<char*> environment;
  volatile int failure = 0;
};

[[noreturn]] void become(Birth& birth) {
  sigset_t none;
  sigemptyset(&none);
  bool is_ready = ::setpgid(0, 0) == 0 && ::chdir(birth.directory) == 0;
  for (const auto& [fd, as] : *birth.passing) is_ready = is_ready && (fd < 0 || ::dup2(fd, as) >= 0);
  if (is_ready && ::sigprocmask(SIG_SETMASK, &none, nullptr) == 0) {
    if (birth.shortcut != nullptr)
      ::execve(birth.shortcut, birth.short_argv.data(), birth.environment.data());
    ::execve(birth.argv.front(), birth.argv.data(), birth.environment.data());
  }
  birth.failure = errno;
  ::_exit(1);
}

/// Not posix_spawn, which maps a stack and asks after every signal's handler.
[[gnu::noinline]] pid_t give(Birth& birth) {
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
  const pid_t pid = ::vfork();
  if (pid == 0) become(birth);
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
  return pid;
}

}  // namespace

pid_t start_child(const ProcessSpec& spec, const Passing& passing) {
  const auto shortcut = shortcut_for(spec);
  Birth birth{&passing,
              spec.directory.c_str(),
              shortcut ? shortcut->program.c_str() : nullptr,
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
