#pragma once

#include <functional>
#include <string>

#include "runtime/core/graph/task_graph.hpp"

namespace tgrun {

/// The text of a task's box. By default, its id.
using Label = std::function<std::string(TaskIndex)>;

/// Arrows run from a dependency to its dependant. No label can change the diagram's structure.
[[nodiscard]] std::string to_mermaid(const TaskGraph& graph, const Label& label = {});
[[nodiscard]] std::string to_dot(const TaskGraph& graph, const Label& label = {});

}  // namespace tgrun
