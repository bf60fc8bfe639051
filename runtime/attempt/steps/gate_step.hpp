#pragma once

#include "runtime/attempt/steps/process_step.hpp"
#include "runtime/attempt/workers/worker.hpp"

namespace tgrun {

/// One check. Nobody reads its output as a report, so both streams go to one log, in their order.
class GateStep final : public ProcessStep {
 public:
  using ProcessStep::ProcessStep;

  Result<Start> prepare(const StopTokens& stop) override {
    TGRUN_TRY(enter(stop));
    // A setup that the work has broken is the work's fault. On a starting tree it proves nothing either way.
    if (setup_failure() && order().step.role < Role::executor) return bad_input(describe_setup_failure());
    if (setup_failure()) return leave(*setup_failure());
    ProcessSpec spec = TGRUN_TRY(process(shell_command(order().check.run)));
    spec.error_file.clear();
    return spec;
  }

  Result<StepEnd> conclude(const ProcessResult& process) override {
    StepResult result = TGRUN_TRY(read_result(process));
    // What is in an event reaches workers. The user finds it all in logs/.
    if (!order().check.holdout.empty()) result.output.clear();
    return leave(std::move(result));
  }
};

}  // namespace tgrun
