#pragma once

#include "runtime/steps/step.hpp"
#include "runtime/text/excerpt.hpp"

namespace tgrun {

/// Best effort: where no checkpoint can be taken, the step says why and the attempt goes on.
class CheckpointStep final : public Step {
 public:
  using Step::Step;

  Result<Start> prepare(const StopTokens& stop) override {
    const auto id = setting().workspace->checkpoint(stop);
    return finished(id ? StepResult{.output = *id} : StepResult{.failure = repair_utf8(id.error().message)});
  }

  Result<StepEnd> conclude(const ProcessResult& /*process*/) override {
    return lost("a checkpoint has no process");
  }
};

}  // namespace tgrun
