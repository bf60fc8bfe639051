#include "runtime/assist/agent/child.hpp"

#include <array>
#include <csignal>
#include <thread>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/base/text/duration.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/spawn.hpp"

namespace tgrun::agent {

Result<ChildEnd> run_child(const std::vector<std::string>& argv, const Path& directory, Duration timeout) {
  constexpr off_t max_output_bytes = 32 << 20;
  constexpr int signal_base = 128;
  // A file and not a pipe, so that a server in the background neither holds the call up nor dies of SIGPIPE.
  const Descriptor output(::memfd_create("output", MFD_CLOEXEC));
  Spawn spawn(POSIX_SPAWN_SETPGROUP);
  spawn.open("/dev/null", O_RDONLY, STDIN_FILENO);
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) spawn.pass(output.get(), fd);
  spawn.enter(directory);
  const pid_t pid = spawn.start(argv.front(), argv, Environment().entries());
  if (pid == 0) return bad_input(errno_message("start", argv.front()));

  ChildEnd end;
  const auto printed = [&] { return ::lseek(output.get(), 0, SEEK_END); };
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  int status = 0;
  for (Duration pause{1}; ::waitpid(pid, &status, WNOHANG) == 0; pause = std::min(pause * 2, Duration(20))) {
    if (std::chrono::steady_clock::now() > deadline)
      end.was_ended = "it took over " + format_duration(timeout);
    if (printed() > max_output_bytes) end.was_ended = "it printed over 32 MiB";
    if (!end.was_ended.empty()) ::kill(-pid, SIGKILL);
    std::this_thread::sleep_for(pause);
  }
  end.status = WIFSIGNALED(status) ? signal_base + WTERMSIG(status) : WEXITSTATUS(status);
  end.output.resize(static_cast<std::size_t>(std::min(printed(), max_output_bytes)));
  if (::pread(output.get(), end.output.data(), end.output.size(), 0) < 0)
    return bad_input(errno_message("read", "its output"));
  return end;
}

Result<PipedChild> PipedChild::start(const std::string& script) {
  std::array<int, 2> in{};
  std::array<int, 2> out{};
  if (::pipe2(in.data(), O_CLOEXEC) != 0 || ::pipe2(out.data(), O_CLOEXEC) != 0)
    return bad_input(errno_message("start", "it"));
  const std::array theirs{Descriptor(in[0]), Descriptor(out[1])};
  Spawn spawn(POSIX_SPAWN_SETPGROUP);
  spawn.pass(in[0], STDIN_FILENO);
  spawn.pass(out[1], STDOUT_FILENO);
  return PipedChild{spawn.start("/bin/sh", {"sh", "-c", script}, Environment().entries()), Descriptor(in[1]),
                    Descriptor(out[0])};
}

}  // namespace tgrun::agent
