#pragma once

#include <functional>
#include <string>
#include <vector>

#include "messages/steering.hpp"
#include "messages/step_order.hpp"

// What the actors of a run say to one another, beside StepOrder and StepReport.

namespace tgrun {

// To the orchestrator.

struct Cancel {};

struct Steer {
  Steering steering;
  Answer answer;
  bool has_sandbox = false;  ///< For the tasks that it adds.
};

/// A task's actor has died, and nothing that it started is left.
struct TaskSettled {
  TaskIndex task{};
};

/// The events up to `seq` outlive the process.
struct Written {
  std::uint64_t seq = 0;
};

/// The events up to `seq` outlive the machine.
struct Synced {
  std::uint64_t seq = 0;
};

struct LogFailed {
  Error error;
};

struct LogClosed {};

struct SnapshotDue {};
struct WorkerFreed {};
struct WakeDue {};

// To a task, and on to its step.

/// End the step's processes, and report as usual.
struct CutShort {};
/// Time to look at what a worker has printed.
struct LookDue {};

// To the journal.

struct Append {
  std::vector<Event> events;
  bool sync_now = false;
};

struct WriteSnapshot {
  std::string json;
};

/// The last events, and the state that they leave.
struct CloseLog {
  std::vector<Event> events;
  std::function<Result<>()> write_snapshot;
};

struct SyncDue {};

}  // namespace tgrun
