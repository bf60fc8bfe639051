#include "runtime/machine/process/keeper/supervisor.hpp"

#include <algorithm>
#include <array>

#include <poll.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/machine/process/keeper/child.hpp"
#include "runtime/machine/process/keeper_protocol.hpp"
#include "runtime/machine/process/process_table.hpp"

namespace tgrun::keeper {
namespace {

using namespace std::chrono_literals;
using End = ProcessResult::End;

constexpr Duration stop_grace = 5s;
constexpr Duration drain_time = 1s;
constexpr Duration leftover_grace = 1s;
constexpr Duration kill_interval = 20ms;
constexpr Duration kill_patience = 30s;
constexpr int look_interval_ms = 50;

constexpr int signal_code_base = 128;
constexpr int inherited_lock_fd = 63;  // Above those that scripts redirect.

/// An agent that is killed at the same moment could not hear its client's `session/cancel`.
void spare_acp_agents(std::vector<pid_t>& targets) {
  const auto client = std::ranges::find(targets, acp_client_name, name_of_process);
  if (client == targets.end()) return;
  for (const pid_t pid : descendants_of(*client)) std::erase(targets, pid);
}

}  // namespace

Supervisor::Supervisor(const ProcessSpec& spec, const Descriptor& engine, const Descriptor& signals,
                       Pipes pipes)
    : spec_(&spec),
      engine_(&engine),
      signals_(&signals),
      pipes_(std::move(pipes)),
      output_(spec.output_file, spec.secrets),
      errors_(spec.error_file, spec.secrets) {}

ProcessResult Supervisor::run() {
  if (lock() && start()) {
    if (spec_->timeout) deadline_ = Clock::now() + *spec_->timeout;
    do {
      wait();
    } while (reap() && meet_deadline());
  }
  result_.output_bytes = output_.finish();
  result_.error_bytes = errors_.finish();
  for (const Capture* capture : {&output_, &errors_}) {
    if (!capture->failure().empty()) result_ = {.end = End::output_lost, .cause = capture->failure()};
  }
  if (result_.exit.timed_out) result_.exit.code = timed_out_code;
  if (lock_ && !must_retire_) ::flock(lock_.get(), LOCK_UN);
  return result_;
}

bool Supervisor::lock() {
  if (spec_->lock_file.empty()) return true;
  lock_ = Descriptor::open_locked(spec_->lock_file, O_RDONLY, LOCK_SH);
  if (!lock_) {
    note_end(End::output_lost, errno_message("lock", spec_->lock_file));
    return false;
  }
  // If the engine died before the lock was taken, its successor has already found the lock free.
  pollfd engine{engine_->get(), POLLRDHUP, 0};
  if (::poll(&engine, 1, 0) <= 0) return true;
  note_end(End::stopped);
  return false;
}

bool Supervisor::start() {
  const Descriptor& output = writing_ends_[0] =
      spec_->spools_output ? output_.open_spool() : output_.open_pipe(std::move(pipes_[0]));
  const bool apart = !spec_->error_file.empty();
  const Descriptor& errors = writing_ends_[1] =
      apart ? errors_.open_pipe(std::move(pipes_[1])) : Descriptor();
  const Descriptor input =
      spec_->input_file.empty() ? Descriptor() : Descriptor::open(spec_->input_file, O_RDONLY);
  if (output && (errors || !apart) && (input || spec_->input_file.empty())) {
    // The step shares the lock, so that it still holds if the keeper is killed too.
    main_ = start_child(*spec_, {{input.get(), STDIN_FILENO},
                                 {output.get(), STDOUT_FILENO},
                                 {(apart ? errors : output).get(), STDERR_FILENO},
                                 {lock_.get(), inherited_lock_fd}});
  }
  if (main_ == 0) note_end(End::mishap, errno_message("start a process in", spec_->directory));
  return main_ != 0;
}

/// Collects the children that have ended, and says whether any is left.
bool Supervisor::reap() {
  int status = 0;
  pid_t pid = 0;
  while ((pid = ::waitpid(-1, &status, WNOHANG)) > 0) {
    if (pid != main_) continue;
    main_ = 0;
    if (WIFSIGNALED(status)) result_.exit.signal = WTERMSIG(status);
    result_.exit.code = WIFSIGNALED(status) ? signal_code_base + WTERMSIG(status) : WEXITSTATUS(status);
  }
  if (pid < 0) return false;
  if (main_ != 0) return true;
  writing_ends_ = {};
  // What is left may be a `tee` with the last of the output, so it has a moment to close the pipes.
  if (output_.source() < 0 && errors_.source() < 0) {
    terminate_all(leftover_grace);
  } else if (phase_ == Phase::running) {
    phase_ = Phase::draining;
    deadline_ = Clock::now() + drain_time;
  }
  return true;
}

void Supervisor::wait() {
  std::array<pollfd, 4> sources{{{engine_gone_ ? -1 : engine_->get(), POLLIN, 0},
                                 {signals_->get(), POLLIN, 0},
                                 {output_.source(), POLLIN, 0},
                                 {errors_.source(), POLLIN, 0}}};
  int timeout_ms = -1;
  if (deadline_) {
    const Duration left = std::chrono::ceil<Duration>(*deadline_ - Clock::now());
    timeout_ms = static_cast<int>(std::clamp<Duration>(left, 0ms, 24h).count());
  }
  if ((spec_->spools_output || may_be_suspended_) && (timeout_ms < 0 || timeout_ms > look_interval_ms))
    timeout_ms = look_interval_ms;
  const auto asleep_since = Clock::now();
  ::poll(sources.data(), sources.size(), timeout_ms);
  if (const auto slept = Clock::now() - asleep_since; may_be_suspended_ && deadline_ && slept > 1s)
    *deadline_ += slept;
  output_.empty_spool();
  if (sources[0].revents != 0) read_order();
  if (sources[1].revents != 0) read_signals();
  if (sources[2].revents != 0) output_.copy_some();
  if (sources[3].revents != 0) errors_.copy_some();
  if (!output_.failure().empty() || !errors_.failure().empty()) terminate_all(leftover_grace);
}

void Supervisor::read_order() {
  const auto order = receive_order(*engine_);
  engine_gone_ = !order;
  if (main_ != 0) note_end(End::stopped);
  order == Order::terminate ? terminate_all(stop_grace) : kill_all();
}

void Supervisor::read_signals() {
  signalfd_siginfo info{};
  while (signals_->read_exactly({reinterpret_cast<char*>(&info), sizeof info})) {
    if (info.ssi_signo == SIGCHLD) continue;
    was_signalled_ = true;
    if (main_ != 0) note_end(End::stopped);
    terminate_all(stop_grace);
  }
}

/// Takes the next measure once the deadline has passed. False when there is none left to take.
bool Supervisor::meet_deadline() {
  if (!deadline_ || Clock::now() < *deadline_) return true;
  if (phase_ == Phase::running) {
    result_.exit.timed_out = true;
    terminate_all(stop_grace);
  } else if (phase_ == Phase::draining) {
    terminate_all(leftover_grace);
  } else if (phase_ == Phase::killing && Clock::now() > give_up_at_) {
    note_end(End::mishap, "a process that it started cannot be killed; it may belong to another user");
    must_retire_ = true;
  } else {
    kill_all();
  }
  return !must_retire_;
}

void Supervisor::note_end(End end, std::string cause) {
  result_.end = end;
  result_.cause = std::move(cause);
}

/// To the step's group as one, which also reaches a child that is being forked, and to all others one by one.
void Supervisor::signal_all(int signal) const {
  auto targets = descendants_of(::getpid());
  if (signal == SIGTERM) spare_acp_agents(targets);
  if (const pid_t group = main_ == 0 ? 0 : ::getpgid(main_); group > 1 && group != ::getpgrp()) {
    std::erase_if(targets, [&](pid_t pid) { return ::getpgid(pid) == group; });
    targets.push_back(-group);
  }
  for (const pid_t target : targets) {
    ::kill(target, signal);
    if (signal == SIGTERM) ::kill(target, SIGCONT);  // A stopped process would not see it.
  }
}

void Supervisor::terminate_all(Duration grace) {
  if (phase_ > Phase::draining) return;
  phase_ = Phase::terminating;
  deadline_ = Clock::now() + grace;
  signal_all(SIGTERM);
}

/// Repeated until no child is left, since a process may fork between the look and the kill.
void Supervisor::kill_all() {
  if (std::exchange(phase_, Phase::killing) != Phase::killing) give_up_at_ = Clock::now() + kill_patience;
  deadline_ = Clock::now() + kill_interval;
  signal_all(SIGKILL);
}

}  // namespace tgrun::keeper
