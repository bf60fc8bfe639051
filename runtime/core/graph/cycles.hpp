#pragma once

#include <string>
#include <vector>

#include "runtime/core/graph/task_graph.hpp"

namespace tgrun {

/// Each task depends on the next, and the last on the first.
using Cycle = std::vector<TaskIndex>;

/// One cycle for each group of tasks that all depend on one another: the shortest through the group's first
/// task. A graph can hold exponentially many cycles, so listing all of them would not be linear.
[[nodiscard]] std::vector<Cycle> find_cycles(const TaskGraph& graph);

/// "a -> b -> c -> a".
[[nodiscard]] std::string describe_cycle(const TaskGraph& graph, const Cycle& cycle);

}  // namespace tgrun
