#pragma once

#include <vector>

#include "messages/steering.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// What is said to a fan-out is meant for its items: a retry for those that have failed, an answer for those
/// that ask, and so on. This gives it once for each task that it concerns, and any other steering as it is.
[[nodiscard]] std::vector<Steering> spread_over_items(const RunState& state, const Steering& steering);

}  // namespace tgrun
