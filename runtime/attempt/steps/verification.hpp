#pragma once

#include <string>
#include <vector>

#include "runtime/attempt/steps/step.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// What checking one done task again found.
struct Finding {
  std::string task;
  std::string commit;
  std::size_t checks = 0;
  std::string problem;    ///< Empty if all holds.
  std::string output;     ///< Of a red check.
  std::string broken_by;  ///< The task whose landing first made the gate red.
};

/// Runs one check outside a run, and waits for it.
[[nodiscard]] Result<StepResult> run_check(StepOrder order, const StepSetting& setting);

/// Holds each done task's commit against the log and runs its gate again: on that commit, or `at_tip` on the
/// run's final tree. The setting's workspace should have slots that no run has used.
[[nodiscard]] Result<std::vector<Finding>> verify_run(const RunState& state, const Repository& repository,
                                                      const StepSetting& setting, bool at_tip);

}  // namespace tgrun
