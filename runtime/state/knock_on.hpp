#pragma once

#include <string>
#include <vector>

#include "runtime/state/run_state.hpp"

// What a change to one task means for those that depend on it.

namespace tgrun {

/// Blocks the pending tasks that depend on `failed`.
[[nodiscard]] std::vector<Event> blocking_events(const RunState& state, TaskIndex failed);

/// Discards the work that was built on that of `tasks`. The last dependants go first, so that a log cut
/// between two of these events never holds a done task on top of a discarded one.
[[nodiscard]] std::vector<Event> discard_dependants(const RunState& state,
                                                    const std::vector<TaskIndex>& tasks,
                                                    const std::string& cause);

/// The same, and then the work of `tasks` themselves.
[[nodiscard]] std::vector<Event> discard_with_dependants(const RunState& state,
                                                         const std::vector<TaskIndex>& tasks,
                                                         const std::string& cause);

}  // namespace tgrun
