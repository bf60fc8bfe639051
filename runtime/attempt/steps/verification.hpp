#pragma once

#include <vector>

#include "messages/engine_results.hpp"
#include "runtime/attempt/steps/check.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// Holds each done task's commit against the log and runs its gate again: on that commit, or `at_tip` on the
/// run's final tree. The gate's workspace should have slots that no run has used.
[[nodiscard]] Result<std::vector<Finding>> verify_run(const RunState& state, const Repository& repository,
                                                      const RunGate& run_gate, bool at_tip);

}  // namespace tgrun
