#include <fmt/format.h>

#include "cli/mcp/toolsets.hpp"
#include "cli/terminal/status_view.hpp"
#include "runtime/assist/planner/assessment.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/graph/diagram.hpp"

namespace tgrun::cli::serving {
namespace {

/// A draft or a run, as far as these tools show it.
struct Outline {
  RunId run;
  TaskGraph graph;
  PerTask<std::string> labels;
  PerTask<std::string> notes;
  std::string faults;
};

Result<Outline> outline_for(const Session& session, JsonValue arguments) {
  constexpr std::size_t max_label_bytes = 100;
  if (session.means_draft(arguments)) {
    Outline outline{.graph = session.draft->graph(), .faults = session.draft->faults()};
    for (const Draft::Task& task : session.draft->tasks())
      outline.labels.push_back(headline(task.label(), max_label_bytes));
    return outline;
  }
  const RunState state = TGRUN_TRY(ChosenRun::read(TGRUN_TRY(session.folder_for(arguments)))).state;
  Outline outline{state.id, state.graph};
  for (const TaskIndex task : state.graph.tasks()) {
    const TaskSpec& spec = state.spec(task);
    outline.labels.push_back(headline(
        spec.options->title.empty() ? spec.prompt + spec.run : spec.options->title, max_label_bytes));
    outline.notes.push_back(state.tasks[task].attempts.empty() && state.is_open(task) ? ""
                                                                                      : note_on(state, task));
    // What --only has left out is still to be done.
    if (state.graph.status(task) == TaskStatus::skipped && state.is_open(task))
      outline.graph.set_status(task, TaskStatus::pending);
  }
  return outline;
}

Result<Reply> list_tasks(const Session& session, JsonValue arguments) {
  const Outline outline = TGRUN_TRY(outline_for(session, arguments));
  return json_object([&](JsonWriter& json) {
    json.field("run", or_null(outline.run));
    json.key("tasks").objects(outline.graph.tasks(), [&](TaskIndex task) {
      json.field("id", outline.graph.id(task));
      json.field("title", outline.labels[task]);
      json.field("deps", ids_of(outline.graph, outline.graph.dependencies(task)));
      json.field("status", outline.graph.status(task));
      if (!outline.notes.empty() && !outline.notes[task].empty()) json.field("note", outline.notes[task]);
    });
    if (!outline.faults.empty()) json.field("faults", split(outline.faults, '\n'));
  });
}

Result<Reply> get_execution_order(const Session& session, JsonValue arguments) {
  const Outline outline = TGRUN_TRY(outline_for(session, arguments));
  const auto order = outline.graph.order();
  if (!order || !outline.graph.missing().empty())
    return bad_input("The draft has no order until this is mended with update_task: " + outline.faults);
  return json_object({{"order", ids_of(outline.graph, *order)},
                      {"ready", ids_of(outline.graph, outline.graph.ready())},
                      {"critical_path", ids_of(outline.graph, outline.graph.critical_path())}});
}

Result<Reply> visualize_dependencies(const Session& session, JsonValue arguments) {
  const Outline outline = TGRUN_TRY(outline_for(session, arguments));
  const std::string format = to_lower(json_text(arguments["format"]));
  if (!format.empty() && format != "mermaid" && format != "dot")
    return bad_input("\"format\" must be mermaid or dot");
  const Label label = [&](TaskIndex task) {
    return fmt::format("{}: {}", outline.graph.id(task),
                       outline.run.empty() ? outline.labels[task] : name_of(outline.graph.status(task)));
  };
  return format == "dot" ? to_dot(outline.graph, label) : to_mermaid(outline.graph, label);
}

Result<Reply> assess(JsonValue arguments) {
  const Assessment found = Assessment::of(json_text(arguments["goal"]));
  return json_object(
      {{"score", found.score()},
       {"advises_graph", found.advises_graph()},
       {"advice", found.advises_graph()
                      ? "A graph is likely to pay, if its parts are independent. The choice is yours."
                      : "This is likely one task. The choice is yours."},
       {"verbs", found.verbs},
       {"files", found.files},
       {"sequencing", found.sequencing},
       {"is_migration", found.is_migration}});
}

}  // namespace

std::vector<Tool> viewing_tools(const Session& session) {
  const Parameters choice = session.draft_file.empty() ? Parameters{run_parameter} : Parameters();
  const Parameters drawing =
      choice + Parameters{{"format", Parameter::Type::text, "mermaid (the default) or dot."}};
  return {reading(make_tool(
              "list_tasks",
              "List the tasks with their dependencies and statuses, and what is wrong with a draft.", choice,
              std::bind_front(list_tasks, std::cref(session)))),
          reading(make_tool("get_execution_order",
                            "Give an order in which each task follows its dependencies, the tasks that are "
                            "ready now, and the longest chain.",
                            choice, std::bind_front(get_execution_order, std::cref(session)))),
          reading(make_tool("visualize_dependencies",
                            "Draw the graph. Arrows run from a dependency to its dependant.", drawing,
                            std::bind_front(visualize_dependencies, std::cref(session))))};
}

Tool assess_tool() {
  return reading(
      make_tool("assess", "Score a goal's complexity from 0 to 10 by its words. From 6 a graph is advised.",
                {{"goal", Parameter::Type::text, "The goal, in English or Portuguese.", true}}, assess));
}

}  // namespace tgrun::cli::serving
