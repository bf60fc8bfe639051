#pragma once

#include <array>
#include <chrono>

#include "runtime/machine/process/keeper/capture.hpp"
#include "runtime/machine/process/process.hpp"

namespace tgrun::keeper {

/// For a step's output and its errors.
using Pipes = std::array<Pipe, 2>;

/// One step, from its start until the last process under it is gone.
class Supervisor {
 public:
  /// `signals` is a signalfd for SIGCHLD and the signals that ask the keeper to end.
  Supervisor(const ProcessSpec& spec, const Descriptor& engine, const Descriptor& signals, Pipes pipes = {});

  /// For a job, which Slurm may stop and let go on: the time between does not count against the time-out.
  void discount_suspensions() { may_be_suspended_ = true; }

  [[nodiscard]] ProcessResult run();

  /// Whether the keeper has to exit after this step.
  [[nodiscard]] bool must_retire() const { return must_retire_; }
  /// Whether a signal has asked it to end, even if only after the step's own process had.
  [[nodiscard]] bool was_signalled() const { return was_signalled_; }

 private:
  using Clock = std::chrono::steady_clock;
  enum class Phase : std::uint8_t { running, draining, terminating, killing };

  [[nodiscard]] bool lock();
  [[nodiscard]] bool start();
  [[nodiscard]] bool reap();
  void wait();
  void read_order();
  void read_signals();
  [[nodiscard]] bool meet_deadline();
  void note_end(ProcessResult::End end, std::string cause = {});
  void signal_all(int signal) const;
  void terminate_all(Duration grace);
  void kill_all();

  const ProcessSpec* spec_;
  const Descriptor* engine_;
  const Descriptor* signals_;
  Pipes pipes_;
  Capture output_;
  Capture errors_;
  std::array<Descriptor, 2>
      writing_ends_;  ///< Kept until the step's exit, so that it wakes the keeper once and not thrice.
  Descriptor lock_;
  pid_t main_ = 0;
  Phase phase_ = Phase::running;
  std::optional<Clock::time_point> deadline_;
  Clock::time_point give_up_at_;
  ProcessResult result_;
  bool may_be_suspended_ = false;
  bool engine_gone_ = false;
  bool must_retire_ = false;
  bool was_signalled_ = false;
};

}  // namespace tgrun::keeper
