#include "runtime/core/graph/folded_graph.hpp"

#include <string_view>
#include <unordered_map>
#include <vector>

#include <fmt/format.h>

#include "runtime/base/text/plural.hpp"

namespace tgrun {

Result<FoldedGraph> FoldedGraph::of(const Plan& plan) {
  std::unordered_map<std::string_view, std::string_view> fan_out_by_item;
  for (const TaskSpec& task : plan.tasks) {
    if (task.options->item) fan_out_by_item.emplace(task.id, task.fan_out());
  }
  FoldedGraph folded;
  for (const TaskIndex index : plan.tasks.indices()) {
    const TaskSpec& task = plan.tasks[index];
    if (task.options->item) continue;
    std::vector<std::string> deps = task.deps;
    for (std::string& dependency : deps) {
      if (const auto item = fan_out_by_item.find(dependency); item != fan_out_by_item.end())
        dependency = item->second;
    }
    TGRUN_TRY(folded.graph.add(task.id, deps, task.priority));
    folded.in_plan.push_back(index);
  }
  return folded;
}

std::string describe_for_each(const TaskSpec& task) {
  const auto& list = task.options->for_each;
  if (!list) return {};
  return list->source.empty() ? "for each of " + counted(list->items.size(), "item")
                              : fmt::format("for each line of {}", list->source);
}

}  // namespace tgrun
