#pragma once

#include "runtime/attempt/steps/step.hpp"

namespace tgrun {

/// Runs one process, and reads what it printed.
class CommandRunner final : public Runner {
 public:
  /// With `hides_output`, nothing that it prints enters an event, where workers would read it. The user finds
  /// it in logs/.
  CommandRunner(const Step& step, ProcessSpec spec, bool hides_output = false)
      : step_(&step), spec_(std::move(spec)), hides_output_(hides_output) {}

  void start(const StopTokens& stop, Listener listener) override;
  Result<Reply> finish(const ProcessResult& process) override;

  /// The exit and excerpts of the output, also of a process that was stopped.
  [[nodiscard]] Result<Completed> read(const ProcessResult& process) const;

 private:
  const Step* step_;
  ProcessSpec spec_;
  bool hides_output_;
};

}  // namespace tgrun
