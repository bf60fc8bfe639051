#pragma once

#include <vector>

#include "messages/step_order.hpp"
#include "runtime/state/run_state.hpp"

namespace tgrun {

inline constexpr int max_setbacks_in_a_row = 5;
inline constexpr int max_unclear_reviews = 3;

/// What happens next to a task that holds a worker and has no step running: the attempt loop.
/// Ask again once these are recorded, until a step is running or the task is done or failed.
[[nodiscard]] std::vector<Event> next_events(const RunState& state, TaskIndex task);

/// The order for the step that the task is running.
[[nodiscard]] StepOrder order_for(const RunState& state, TaskIndex task, std::uint32_t slot);

/// How a run ends when nothing more can start.
[[nodiscard]] RunStatus final_status(const RunState& state);

}  // namespace tgrun
