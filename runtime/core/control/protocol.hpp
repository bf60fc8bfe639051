#pragma once

#include <optional>
#include <variant>

#include "messages/item_list.hpp"
#include "messages/orchestrator.hpp"
#include "messages/rebuild.hpp"

namespace tgrun::control {

/// Stands for whoever waits for the answer to a steering.
enum class Ticket : std::uint64_t {};

struct Begin {};

/// The task's actor has died, on its own or after `StopTasks`.
struct TaskDown {
  TaskIndex task{};
  bool has_crashed = false;  ///< It did not wait for its child, whose processes may still live.
};

struct CancelRun {
  std::optional<int> signal;
};

struct SteeringRequest {
  Ticket ticket{};
  Steering steering;
  bool has_sandbox = false;  ///< For the tasks that it adds.
};

/// All that can happen to a live run.
using Input = std::variant<Begin, StepReport, NewsReport, TaskDown, CancelRun, SteeringRequest, WorkerFreed,
                           WakeDue, Written, Synced, LogFailed, LogClosed, RebuildReport, ListReport>;

struct SpawnTask {
  TaskIndex task{};
};

/// The step's start is in the log.
struct OrderStep {
  TaskIndex task{};
  TaskOrder order;
};

struct CutStepShort {
  TaskIndex task{};
};

struct PassOnDecision {
  TaskIndex task{};
  CallDecided decided;
};

/// The task runs no step, and needs its actor no longer. No `TaskDown` is to follow.
struct RetireTask {
  TaskIndex task{};
};

/// Every task's actor is to exit. The run ends after the `TaskDown` of each.
struct StopTasks {};

struct AnswerSteering {
  Ticket ticket{};
  std::optional<Result<>>
      answer;  ///< None if the run ends first, so that the sender turns to the stopped run.
};

/// Asks for a `WakeDue`.
struct WakeAfter {
  Duration delay;
};

/// The last events. Nothing is recorded after them.
struct EndLog {
  std::vector<Event> events;
};

struct Finish {
  std::optional<Error> error;
  bool is_logged = true;  ///< Whether the log has the run's end.
};

/// All that a live run does. `Append` and `EndLog` carry its events.
using Command = std::variant<Append, SpawnTask, OrderStep, CutStepShort, PassOnDecision, RetireTask,
                             StopTasks, AnswerSteering, WakeAfter, EndLog, Finish, RebuildOrder, ListOrder>;

}  // namespace tgrun::control
