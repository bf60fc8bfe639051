#pragma once

#include <string>

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

// What `verified` adds to `done`: checks or a review have passed the work, the checks are green on the run's
// last tree, and the executor did not change what measures it. Each function gives the reason why not, or
// nothing.

/// For a task whose attempt has been proven, as it is about to be done.
[[nodiscard]] std::string flaw_in_proof(const RunState& state, TaskIndex task);

/// For a done task, as the run stands. While it is at work, its closing gate is still to come.
[[nodiscard]] std::string why_unverified(const RunState& state, TaskIndex task);

/// For a done task: that it passes only on its own yardstick.
[[nodiscard]] std::string doubt_on(const RunState& state, TaskIndex task);

}  // namespace tgrun
