#pragma once

#include <deque>
#include <map>
#include <unordered_set>

#include "runtime/core/control/protocol.hpp"
#include "runtime/core/schedule/scheduler.hpp"
#include "runtime/core/state/recorder.hpp"

namespace tgrun {

struct RunPolicy {
  std::uint32_t max_workers = 1;
  bool fail_fast = false;
  Forecast forecast;
};

}  // namespace tgrun

namespace tgrun::control {

/// A task that has a grant, and an actor.
struct ActiveTask {
  Scheduler::Grant grant;
  std::vector<DispatchId> ordered;  ///< The steps that its actor has been sent, and owes a report for.
  bool is_cut_short = false;
};

/// Waits for the log to reach the event `seq`.
struct HeldCommand {
  std::uint64_t seq = 0;
  Command command;
};

enum class LogPhase : std::uint8_t { open, closing, closed, failed };

/// A live run: what its events add up to, and what only this engine knows. Only `decide` changes it.
struct State {
  State(RunState opened, RunPolicy policy, SharedLimit& shared)
      : recorder(std::move(opened), {}),
        scheduler(run(), policy.max_workers, shared, std::move(policy.forecast)),
        fails_fast(policy.fail_fast) {}

  [[nodiscard]] const RunState& run() const { return recorder.state(); }
  [[nodiscard]] const StepRecord* step_of(TaskIndex task) const { return run().tasks[task].running_step(); }
  [[nodiscard]] bool is_stopping() const { return ending.has_value(); }
  void emit(Command command) { commands.push_back(std::move(command)); }

  Recorder recorder;
  Scheduler scheduler;
  bool fails_fast;
  std::map<TaskIndex, ActiveTask> active;

  std::deque<SteeringRequest> steerings;
  std::optional<std::unordered_set<TaskIndex>> recalled;  ///< By the first steering, once it is taken up.
  Timestamp steered_at;

  std::deque<HeldCommand> awaiting_write;
  std::deque<HeldCommand>
      awaiting_sync;  ///< Before a worker is paid, the tip moves or a steering is answered.
  std::uint64_t synced = 0;
  LogPhase log = LogPhase::open;

  std::optional<RunEnded> ending;
  std::optional<Error> error;
  bool is_wake_due = false;
  bool is_rebuilding = false;  ///< The lander has a RebuildOrder, so nothing may change meanwhile.
  bool is_reading_list = false;
  std::vector<Command> commands;  ///< Of the input at hand.
};

}  // namespace tgrun::control
