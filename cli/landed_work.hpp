#pragma once

#include "runtime/core/state/run_state.hpp"

namespace tgrun::cli {

/// Where the run's work is and how to take it. Empty in shared isolation.
[[nodiscard]] Result<std::string> describe_branch(const RunState& state);

/// Brings the run's result into the user's checkout, or onto a new branch, says what it did, and gives the
/// exit status.
[[nodiscard]] Result<int> apply_run(const RunState& state, const std::string& branch, bool json);

}  // namespace tgrun::cli
