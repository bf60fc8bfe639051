#pragma once

#include "runtime/attempt/steps/step.hpp"

namespace tgrun {

/// A checkpoint, a merge or a landing: the engine's own work on the files.
class WorkspaceStep final : public Step {
 public:
  using Step::Step;

  Result<Start> prepare(const StopTokens& stop) override {
    StepResult result = TGRUN_TRY(setting().workspace->perform(order(), stop));
    if (stop.terminate.stop_requested() && !result.succeeded()) return conclude_stopped({});
    return finished(std::move(result));
  }

  Result<StepEnd> conclude(const ProcessResult& /*process*/) override {
    return lost({.cause = "it has no process"});
  }
};

}  // namespace tgrun
