#pragma once

#include <functional>
#include <string>
#include <vector>

#include "messages/steering.hpp"
#include "messages/task.hpp"

// What the orchestrator and the journal are told, beside a task's reports.

namespace tgrun {

// To the orchestrator.

struct Cancel {};

struct Steer {
  Steering steering;
  Answer answer;
  bool has_sandbox = false;  ///< For the tasks that it adds.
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

}  // namespace tgrun
