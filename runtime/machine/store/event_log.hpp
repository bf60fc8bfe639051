#pragma once

#include <span>

#include "messages/error.hpp"
#include "messages/events.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// Where the engine that holds a run keeps its events.
class EventLog {
 public:
  virtual ~EventLog() = default;

  /// The state that the stored events give. Called once, before any append.
  [[nodiscard]] virtual Result<RunState> recover() = 0;

  /// Once this returns, the events outlive the process. After a failure nothing more may be appended.
  [[nodiscard]] virtual Result<> append(std::span<const Event> events) = 0;

  /// Once this returns, what was appended before the call outlives the machine. May run beside an append.
  [[nodiscard]] virtual Result<> sync() = 0;
};

}  // namespace tgrun
