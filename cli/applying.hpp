#pragma once

#include <string>

#include "messages/engine_results.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun::cli {

/// Brings the run's result into the user's checkout, or onto a branch, says what it did, and gives the exit
/// status.
[[nodiscard]] Result<int> apply_run(const RunState& state, const std::string& branch,
                                    const ApplyOptions& options, bool json);

}  // namespace tgrun::cli
