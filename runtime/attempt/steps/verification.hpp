#pragma once

#include <string>
#include <vector>

#include "messages/engine_results.hpp"
#include "runtime/attempt/steps/step.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// Runs one check outside a run, and waits for it.
[[nodiscard]] Result<StepResult> run_check(StepOrder order, const StepSetting& setting);

/// Holds each done task's commit against the log and runs its gate again: on that commit, or `at_tip` on the
/// run's final tree. The setting's workspace should have slots that no run has used.
[[nodiscard]] Result<std::vector<Finding>> verify_run(const RunState& state, const Repository& repository,
                                                      const StepSetting& setting, bool at_tip);

}  // namespace tgrun
