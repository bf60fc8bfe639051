#pragma once

#include "runtime/steps/step.hpp"
#include "runtime/workers/worker.hpp"

namespace tgrun {

/// One check of a gate. Nobody reads its output as a report, so both streams go to one log, in their order.
class GateStep final : public Step {
 public:
  using Step::Step;

  Result<Start> prepare(const StopTokens& /*stop*/) override {
    ProcessSpec spec = TGRUN_TRY(process(shell_command(order().step.check)));
    spec.error_file.clear();
    return spec;
  }

  Result<StepEnd> conclude(const ProcessResult& process) override {
    return finished(TGRUN_TRY(read_result(process)));
  }
};

}  // namespace tgrun
