#pragma once

#include "messages/task.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// The order for the step that the task is running.
[[nodiscard]] TaskOrder order_for(const RunState& state, TaskIndex task, std::uint32_t slot);

/// The tasks that an executor is told of: those at work, and then the nearest in the plan. Its dependencies
/// speak through their reports.
[[nodiscard]] std::vector<Neighbour> neighbours_of(const RunState& state, TaskIndex task);

/// The ids of those among `tasks` and all that they depend on which have artifacts. Where two have the same
/// file, the earlier in this list counts: the first task, then the latest to land.
[[nodiscard]] std::vector<std::string> artifact_tasks_for(const RunState& state,
                                                          const std::vector<TaskIndex>& tasks);

}  // namespace tgrun
