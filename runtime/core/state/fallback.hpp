#pragma once

#include <optional>
#include <string>

#include "runtime/core/state/run_state.hpp"

// Who takes the steps of a worker that its provider has turned away.

namespace tgrun {

/// The first of the worker and its fallbacks that is not turned away. If all are, the one that is back first.
[[nodiscard]] std::string available_worker(const RunState& state, const std::string& worker, Timestamp now);

/// When the next of them can be tried again, if any is turned away for a time.
[[nodiscard]] std::optional<Timestamp> next_return(const RunState& state, const std::string& worker,
                                                   Timestamp now);

/// Whether the worker has a fallback or is one, so that a run may do without it.
[[nodiscard]] bool is_dispensable(const Plan& plan, const std::string& worker);

/// Why neither the worker nor any of its fallbacks is worth waiting for.
[[nodiscard]] std::string describe_hopeless_wait(const RunState& state, const std::string& worker);

}  // namespace tgrun
