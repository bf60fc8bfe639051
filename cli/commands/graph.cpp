#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/plan_input.hpp"
#include "cli/terminal/console.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/graph/diagram.hpp"

namespace tgrun::cli {
namespace {

auto ids_of(const TaskGraph& graph, std::span<const TaskIndex> tasks) {
  return tasks |
         std::views::transform([&graph](TaskIndex task) -> std::string_view { return graph.id(task); });
}

void print_as_json(const TaskGraph& graph, std::span<const TaskIndex> order) {
  const auto critical_path = graph.critical_path();
  print_json([&](JsonWriter& json) {
    json.key("tasks").objects(graph.tasks(), [&](TaskIndex task) {
      json.field("id", graph.id(task));
      json.field("deps", ids_of(graph, graph.dependencies(task)));
    });
    json.field("order", ids_of(graph, order));
    json.field("critical_path", ids_of(graph, critical_path));
  });
}

class GraphCommand final : public Command {
 public:
  Arguments arguments() override {
    return {plan_.file_argument(),
            {"--format", &format_, "mermaid (the default), dot or order", "FORMAT"},
            json_flag()};
  }

  Result<int> run() override {
    const std::string format = to_lower(format_);
    if (format != "mermaid" && format != "dot" && format != "order") {
      return bad_input(fmt::format("--format must be mermaid, dot or order, not \"{}\"", format_));
    }
    const Plan plan = TGRUN_TRY(plan_.load_or_complain(std::filesystem::current_path()));
    const TaskGraph graph = TGRUN_TRY(TaskGraph::of(plan));
    const auto order = graph.order().value_or(std::vector<TaskIndex>());
    const Label label = [&](TaskIndex task) {
      const TaskSpec& spec = plan.tasks[task];
      return spec.options->title.empty() ? spec.id : fmt::format("{}: {}", spec.id, spec.options->title);
    };
    if (wants_json()) {
      print_as_json(graph, order);
    } else if (format == "order") {
      print_result(fmt::format("{}\n", fmt::join(ids_of(graph, order), "\n")));
    } else {
      print_result(format == "dot" ? to_dot(graph, label) : to_mermaid(graph, label));
    }
    return exit_status::ok;
  }

 private:
  PlanInput plan_;
  std::string format_ = "mermaid";
};

}  // namespace

const Verb graph_verb{"graph", "Print a plan's graph", make_command<GraphCommand>};

}  // namespace tgrun::cli
