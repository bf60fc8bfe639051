#pragma once

#include <string>

#include "messages/plan.hpp"
#include "runtime/core/graph/task_graph.hpp"

namespace tgrun {

/// A plan's graph as people and models are shown it: a fan-out stands for its items.
struct FoldedGraph {
  TaskGraph graph;
  PerTask<TaskIndex> in_plan;  ///< Where each of its tasks is in the plan.

  [[nodiscard]] static Result<FoldedGraph> of(const Plan& plan);
};

/// "for each of 3 items" or "for each line of files". Empty for a task that is no fan-out.
[[nodiscard]] std::string describe_for_each(const TaskSpec& task);

}  // namespace tgrun
