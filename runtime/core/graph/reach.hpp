#pragma once

#include <unordered_set>
#include <vector>

#include "runtime/core/graph/task_graph.hpp"

namespace tgrun {

/// The tasks that depend on `roots`, directly or not, nearest first. The walk enters only tasks that `enter`
/// accepts, and its cost is that of what it enters. A root is listed only if it depends on a root.
template <class Predicate>
[[nodiscard]] std::vector<TaskIndex> descendants(const TaskGraph& graph, std::vector<TaskIndex> roots,
                                                 const Predicate& enter) {
  const auto root_count = static_cast<std::ptrdiff_t>(roots.size());
  std::vector<TaskIndex> queue = std::move(roots);
  std::unordered_set<TaskIndex> seen;
  for (std::size_t visited = 0; visited < queue.size(); ++visited) {
    for (const TaskIndex next : graph.dependants(queue[visited])) {
      if (enter(next) && seen.insert(next).second) queue.push_back(next);
    }
  }
  queue.erase(queue.begin(), queue.begin() + root_count);
  return queue;
}

/// Marks `roots` and all that they depend on.
[[nodiscard]] inline PerTask<bool> with_ancestors(const TaskGraph& graph, std::vector<TaskIndex> roots) {
  PerTask<bool> marked(graph.size());
  while (!roots.empty()) {
    const TaskIndex task = roots.back();
    roots.pop_back();
    if (marked[task]) continue;
    marked[task] = true;
    std::ranges::copy(graph.dependencies(task), std::back_inserter(roots));
  }
  return marked;
}

}  // namespace tgrun
