#include "cli/detachment.hpp"

#include <array>
#include <csignal>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.hpp"

namespace tgrun::cli {

Result<std::variant<Detachment, int>> Detachment::fork() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return cannot_go_on(errno_message("detach", "the run"));
  const Descriptor from_engine(ends[0]);
  Descriptor to_caller(ends[1]);
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
  const pid_t engine = ::fork();
  if (engine < 0) return cannot_go_on(errno_message("detach", "the run"));
  if (engine == 0) {
    // Whoever reads a pipe that the caller was given would wait for the whole run.
    for (const Path& open : list_folder("/proc/self/fd")) {
      const int fd = std::stoi(open.filename());
      if (fd > STDERR_FILENO && ::fcntl(fd, F_GETFD) == 0) ::close(fd);
    }
    return Detachment(std::move(to_caller));
  }

  to_caller = {};
  if (std::array<char, 1> word{}; from_engine.read_exactly(word)) return exit_status::ok;
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(engine, &status, 0));
  return WIFEXITED(status) ? WEXITSTATUS(status) : exit_status::signal_base + WTERMSIG(status);
}

void Detachment::detach(const Path& output) {
  ::setsid();
  const auto nothing = Descriptor::open("/dev/null", O_RDWR);
  const auto file = Descriptor::open(output, O_WRONLY | O_CREAT | O_APPEND);
  ::dup2(nothing.get(), STDIN_FILENO);
  ::dup2(nothing.get(), STDOUT_FILENO);
  ::dup2(file ? file.get() : nothing.get(), STDERR_FILENO);
  std::ignore = std::exchange(caller_, {}).write_all("!");
}

}  // namespace tgrun::cli
