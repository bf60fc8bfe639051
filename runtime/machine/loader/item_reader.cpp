#include "runtime/machine/loader/item_reader.hpp"

#include <algorithm>
#include <unordered_set>

#include <fmt/format.h>

#include "runtime/base/text/suggestion.hpp"
#include "runtime/core/plan/filling.hpp"
#include "runtime/core/plan/items.hpp"
#include "runtime/core/plan/limits.hpp"

namespace tgrun {
namespace {

std::vector<std::string> read_written_items(const Field& field, const Plan& plan) {
  std::vector<std::string> items;
  std::unordered_set<std::string> seen;
  for (const Field& entry : field.items()) {
    const std::string item =
        plan.inputs.empty() ? entry.filled_text() : with_inputs(plan, entry.filled_text());
    if (item.empty()) continue;
    if (!seen.insert(item).second)
      entry.diagnostics().warn(entry.location(),
                               fmt::format("the item {} is listed twice, and is done once", in_quotes(item)));
    items.push_back(item);
  }
  if (const auto fit = check_items(items); !fit) field.reject("is refused: " + fit.error().message);
  return items;
}

}  // namespace

std::optional<ForEach> read_for_each(const Field& field, const TaskSpec& task, const Plan& plan) {
  if (!field.mentioned()) return std::nullopt;
  if (task.id.size() > limits::id_bytes - max_item_id_bytes)
    field.reject(fmt::format("needs a task id of at most {} bytes", limits::id_bytes - max_item_id_bytes));
  if (field && field.node().is(Node::Kind::list)) return ForEach{.items = read_written_items(field, plan)};
  if (!field || field.node().is(Node::Kind::map)) {
    field.reject("must be a list, or the id of a dependency whose report has an item a line");
    return ForEach();
  }
  const std::string source = field.filled_text();
  if (!source.empty() && std::ranges::count(task.deps, source) == 0) {
    field.reject(fmt::format(
        R"(names {}, which is not among the task's "deps".{} Name a dependency whose report has an item a line, or write the items as a list: [a, b].)",
        in_quotes(source), did_you_mean(source, task.deps)));
  }
  return ForEach{.source = source};
}

void add_written_items(Plan& plan, const PerTask<TaskLocations>& locations) {
  for (const TaskIndex task : locations.indices()) {
    const Field& field = locations[task].for_each;
    if (!field) continue;
    const ForEach for_each = plan.tasks[task].options->for_each.value_or(ForEach());
    if (const auto added = add_items(plan, task, for_each.items); !added)
      field.reject("is refused: " + added.error().message);
  }
}

}  // namespace tgrun
