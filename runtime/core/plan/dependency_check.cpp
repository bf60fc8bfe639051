#include "runtime/core/plan/dependency_check.hpp"

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/suggestion.hpp"
#include "runtime/core/graph/cycles.hpp"

namespace tgrun {
namespace {

void report_missing(const Plan& plan, const TaskGraph& graph, const PerTask<TaskLocations>& locations,
                    Diagnostics& diagnostics) {
  // A suggestion looks at every task, so a plan with a great many errors gets them for the first only.
  std::size_t suggestions_left = 2'000'000 / (plan.tasks.size() + 1);
  std::optional<TaskIndex> reported;
  for (const auto& missing : graph.missing()) {
    if (std::exchange(reported, missing.task) == missing.task) continue;
    for (const Field& dependency : locations[missing.task].deps.items()) {
      const std::string_view name = dependency.node().text();
      if (name.empty() || graph.find(name)) continue;
      std::string hint = name.contains(',') || name.contains(' ') ? " Write several as a list: [a, b]." : "";
      if (hint.empty() && suggestions_left > 0) {
        --suggestions_left;
        hint = did_you_mean(
            name, plan.tasks | std::views::transform(&TaskSpec::id) |
                      std::views::filter([&](const auto& id) { return id != plan.tasks[missing.task].id; }));
      }
      diagnostics.error(dependency.location(),
                        fmt::format("task {} depends on {}, which does not exist.{}",
                                    in_quotes(plan.tasks[missing.task].id), in_quotes(name), hint));
    }
  }
}

}  // namespace

void check_dependencies(const Plan& plan, const PerTask<TaskLocations>& locations, Diagnostics& diagnostics) {
  TaskGraph graph;
  for (const TaskIndex index : plan.tasks.indices()) {
    const TaskSpec& task = plan.tasks[index];
    const auto first = graph.find(task.id);
    if (first && locations[*first].id.line == 0) {
      diagnostics.error(locations[index].id,
                        fmt::format("the run has a task {} already", in_quotes(task.id)));
    } else if (first && !task.id.empty()) {
      diagnostics.error(locations[index].id, fmt::format("duplicate task id {}; the first is on line {}",
                                                         in_quotes(task.id), locations[*first].id.line));
    }
    // A second task of one id enters under a name that no task can have, so that its errors are found too.
    std::ignore = graph.add(first ? fmt::format("/{}", std::to_underlying(index)) : task.id, task.deps);
  }
  report_missing(plan, graph, locations, diagnostics);
  for (const Cycle& cycle : find_cycles(graph)) {
    diagnostics.error(
        locations[cycle.front()].deps.location(),
        fmt::format("dependency cycle: {} (each depends on the next)", describe_cycle(graph, cycle)));
  }
}

void check_commented_references(const Plan& plan, const PerTask<TaskLocations>& locations,
                                std::string_view source, Diagnostics& diagnostics) {
  if (!source.contains(" #")) return;
  const auto lines = split(source, '\n');
  for (const TaskIndex index : plan.tasks.indices()) {
    const TaskSpec& task = plan.tasks[index];
    const SourceLocation location = locations[index].prompt.location();
    if (task.prompt.empty() || location.line == 0 || location.line > lines.size()) continue;
    std::string_view rest = lines[location.line - 1];
    rest.remove_prefix(std::min<std::size_t>(location.column - 1, rest.size()));
    if (!consume(rest, task.prompt) || !trim_start(rest).starts_with('#')) continue;
    // People put a space after the # of a comment that they mean.
    rest = trim(rest).substr(1);
    if (const auto name = take_until(rest, ' '); !name.empty()) {
      diagnostics.warn(location, fmt::format("YAML reads #{} and the rest of this line as a comment. Put the "
                                             "prompt in quotes.",
                                             name));
    }
  }
}

}  // namespace tgrun
