#pragma once

#include <functional>
#include <stop_token>

#include "runtime/machine/process/process.hpp"

namespace tgrun {

/// The two ways to end a process early.
struct StopTokens {
  std::stop_token terminate;  ///< SIGTERM, and SIGKILL after a grace period.
  std::stop_token kill;       ///< SIGKILL at once.
};

class Launcher {
 public:
  using Done = std::function<void(ProcessResult)>;

  virtual ~Launcher() = default;

  /// May block briefly. Calls `done` once, from any thread, when the process and all under it are gone.
  virtual void launch(const ProcessSpec& spec, const StopTokens& stop, Done done) = 0;

  /// Launches and waits. Not for an actor.
  [[nodiscard]] ProcessResult run(const ProcessSpec& spec, const StopTokens& stop);
};

}  // namespace tgrun
