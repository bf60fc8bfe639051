#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/plan_input.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/graph/diagram.hpp"
#include "runtime/core/graph/folded_graph.hpp"

namespace tgrun::cli {
namespace {

void print_as_json(const TaskGraph& graph, std::span<const TaskIndex> order) {
  print_json([&](JsonWriter& json) {
    json.key("tasks").objects(graph.tasks(), [&](TaskIndex task) {
      json.field("id", graph.id(task));
      json.field("deps", ids_of(graph, graph.dependencies(task)));
    });
    json.field("order", ids_of(graph, order));
    json.field("critical_path", ids_of(graph, graph.critical_path()));
  });
}

}  // namespace

Result<int> graph_command(Invocation& call) {
  PlanInput input;
  std::string format_text = "mermaid";
  TGRUN_TRY(call.parse({input.file_argument(),
                        input.set_argument(),
                        {"--format", &format_text, "mermaid (the default), dot or order", "FORMAT"},
                        call.json_flag()}));

  const std::string format = to_lower(format_text);
  if (format != "mermaid" && format != "dot" && format != "order") {
    return bad_input(fmt::format("--format must be mermaid, dot or order, not \"{}\"", format_text));
  }
  const Plan plan = TGRUN_TRY(input.load_or_complain(std::filesystem::current_path()));
  const FoldedGraph folded = TGRUN_TRY(FoldedGraph::of(plan));
  const TaskGraph& graph = folded.graph;
  const auto order = graph.order().value_or(std::vector<TaskIndex>());
  const Label label = [&](TaskIndex task) {
    const TaskSpec& spec = plan.tasks[folded.in_plan[task]];
    const std::string name =
        spec.options->title.empty() ? spec.id : fmt::format("{}: {}", spec.id, spec.options->title);
    return spec.is_fan_out() ? fmt::format("{} ({})", name, describe_for_each(spec)) : name;
  };
  if (call.wants_json()) {
    print_as_json(graph, order);
  } else if (format == "order") {
    print_result(fmt::format("{}\n", fmt::join(ids_of(graph, order), "\n")));
  } else {
    print_result(format == "dot" ? to_dot(graph, label) : to_mermaid(graph, label));
  }
  return exit_status::ok;
}

}  // namespace tgrun::cli
