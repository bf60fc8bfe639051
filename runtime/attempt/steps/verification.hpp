#pragma once

#include <string>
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

/// The done tasks with a lasting check that is red on this commit, which need not be one of the run's.
[[nodiscard]] Result<std::vector<Finding>> find_red_on(const RunState& state, const RunGate& run_gate,
                                                       const std::string& commit);

}  // namespace tgrun
