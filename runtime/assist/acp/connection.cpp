#include "runtime/assist/acp/connection.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/machine/process/process_table.hpp"

namespace tgrun::acp {
namespace {

int milliseconds_until(Deadline deadline) {
  constexpr Duration longest = std::chrono::hours(1);
  const auto left = std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now());
  return static_cast<int>(std::clamp(left, Duration(), longest).count());
}

}  // namespace

Result<Connection> Connection::start(const std::string& command) {
  sigset_t heard;
  sigemptyset(&heard);
  for (const int signal : {SIGTERM, SIGCHLD}) sigaddset(&heard, signal);
  ::pthread_sigmask(SIG_BLOCK, &heard, nullptr);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  ::prctl(PR_SET_NAME, acp_client_name);
  Descriptor signals(::signalfd(-1, &heard, SFD_CLOEXEC));
  auto child = TGRUN_TRY(agent::PipedChild::start(command));
  if (child.pid == 0 || !signals) return bad_input(errno_message("start", "the agent"));
  ::fcntl(child.input.get(), F_SETFL, O_NONBLOCK);
  return Connection(std::move(child), std::move(signals));
}

void Connection::send(std::string_view line) {
  unsent_.append(line) += '\n';
  write_some();
}

void Connection::write_some() {
  const auto count = ::write(child_.input.get(), unsent_.data(), unsent_.size());
  if (count >= 0) {
    unsent_.erase(0, static_cast<std::size_t>(count));
  } else if (errno != EAGAIN) {
    unsent_.clear();  // It reads no more. What it has printed still counts.
  }
}

bool Connection::take_signal() {
  signalfd_siginfo signal{};
  if (::read(signals_.get(), &signal, sizeof signal) > 0 && signal.ssi_signo == SIGTERM) return false;
  if (int status = 0; ::waitpid(child_.pid, &status, WNOHANG) > 0) status_ = status;
  return true;
}

std::expected<std::string, Silence> Connection::next_line(Deadline deadline) {
  constexpr std::size_t max_line_bytes = std::size_t{64} << 20;
  std::array<char, 65536> buffer;
  for (std::size_t searched = 0; received_.find('\n', searched) == std::string::npos;) {
    searched = received_.size();
    if (searched > max_line_bytes) return std::unexpected(Silence::too_long);
    if (std::chrono::steady_clock::now() >= deadline) return std::unexpected(Silence::timed_out);
    std::array sources{pollfd{signals_.get(), POLLIN, 0}, pollfd{child_.output.get(), POLLIN, 0},
                       pollfd{unsent_.empty() ? -1 : child_.input.get(), POLLOUT, 0}};
    // After its exit only what is in the pipe is read, since a process that it left may hold that open.
    const int ready = ::poll(sources.data(), sources.size(), status_ ? 0 : milliseconds_until(deadline));
    if (ready == 0 && status_) return std::unexpected(Silence::ended);
    const auto& [signal, output, input] = sources;
    if (signal.revents != 0 && !take_signal()) return std::unexpected(Silence::told_to_stop);
    if (input.revents != 0) write_some();
    if (output.revents == 0) continue;
    const auto count = child_.output.read_some(buffer);
    if (count > 0) {
      received_.append(buffer.data(), static_cast<std::size_t>(count));
    } else if (received_.empty()) {
      return std::unexpected(Silence::ended);
    } else {
      received_ += '\n';
    }
  }
  std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  return line;
}

void Connection::close() {
  if (!std::exchange(child_.input, {})) return;
  const Deadline deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  pollfd signals{signals_.get(), POLLIN, 0};
  while (!status_ && ::poll(&signals, 1, milliseconds_until(deadline)) > 0) std::ignore = take_signal();
  for (const pid_t pid : descendants_of(::getpid())) ::kill(pid, SIGTERM);
}

std::string Connection::how_it_ended() const {
  if (!status_) return "its output";
  return WIFSIGNALED(*status_) ? fmt::format("by signal {}", WTERMSIG(*status_))
                               : fmt::format("with status {}", WEXITSTATUS(*status_));
}

}  // namespace tgrun::acp
