#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "cli/mcp/toolsets.hpp"
#include "cli/terminal/status_view.hpp"
#include "runtime/assist/planner/assessment.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/graph/diagram.hpp"
#include "runtime/core/graph/folded_graph.hpp"
#include "runtime/core/state/fan_out.hpp"

namespace tgrun::cli::serving {
namespace {

/// A draft or a run, as far as these tools show it.
struct Outline {
  RunId run;
  TaskGraph graph;
  PerTask<std::string> labels;
  PerTask<std::string> notes;
  std::map<TaskIndex, Progress> items;  ///< Of each fan-out, which stands for them in the graph.
  std::string faults;
};

std::string label_of(const TaskSpec& spec) {
  constexpr std::size_t max_bytes = 100;
  if (const auto& item = spec.options->item) return headline(item->text, max_bytes);
  return headline(spec.options->title.empty() ? spec.prompt + spec.run : spec.options->title, max_bytes);
}

std::string note_for_model(const RunState& state, TaskIndex task) {
  const bool is_untouched = state.tasks[task].attempts.empty() && state.is_open(task);
  return is_untouched && !state.spec(task).is_fan_out() ? "" : note_on(state, task);
}

/// What --only has left out is still to be done.
TaskStatus status_for_model(const RunState& state, TaskIndex task) {
  const TaskStatus status = shown_status(state, task);
  return status == TaskStatus::skipped && state.is_open(task) ? TaskStatus::pending : status;
}

Result<RunState> run_for(const Session& session, JsonValue arguments) {
  return TGRUN_TRY(ChosenRun::read(TGRUN_TRY(session.folder_for(arguments)))).state;
}

Result<Outline> outline_for(const Session& session, JsonValue arguments) {
  constexpr std::size_t max_label_bytes = 100;
  if (session.means_draft(arguments)) {
    Outline outline{.graph = session.draft->graph(), .faults = session.draft->faults()};
    for (const Draft::Task& task : session.draft->tasks())
      outline.labels.push_back(headline(task.label(), max_label_bytes));
    return outline;
  }
  const RunState state = TGRUN_TRY(run_for(session, arguments));
  FoldedGraph folded = TGRUN_TRY(FoldedGraph::of(*state.plan));
  Outline outline{state.id, std::move(folded.graph)};
  for (const TaskIndex shown : outline.graph.tasks()) {
    const TaskIndex task = folded.in_plan[shown];
    outline.labels.push_back(label_of(state.spec(task)));
    outline.notes.push_back(note_for_model(state, task));
    outline.graph.set_status(shown, status_for_model(state, task));
    if (state.spec(task).is_fan_out()) outline.items[shown] = progress_of_items(state, task);
  }
  return outline;
}

/// A hundred at a time, since a model has to read them all. Those that need somebody come first.
Result<Reply> list_items(const Session& session, JsonValue arguments) {
  constexpr std::size_t most = 100;
  if (session.means_draft(arguments)) return bad_input("the draft has not run, so it has no items yet");
  const RunState state = TGRUN_TRY(run_for(session, arguments));
  const TaskIndex fan_out = TGRUN_TRY(state.find_task(scalar_text(arguments["items_of"])));
  if (!state.spec(fan_out).is_fan_out())
    return bad_input(fmt::format(R"(task "{}" has no "for_each", and so no items)", state.graph.id(fan_out)));
  auto items = items_of(state, fan_out);
  std::ranges::stable_partition(items, [&](TaskIndex item) {
    return state.graph.status(item) == TaskStatus::failed || state.graph.status(item) == TaskStatus::waiting;
  });
  const auto rest =
      std::span(items).subspan(std::min<std::size_t>(json_count(arguments["offset"]), items.size()));
  return json_object([&](JsonWriter& json) {
    json.field("run", state.id);
    json.key("tasks").objects(rest.first(std::min(rest.size(), most)), [&](TaskIndex item) {
      json.field("id", state.graph.id(item));
      json.field("item", label_of(state.spec(item)));
      json.field("status", status_for_model(state, item));
      if (const std::string note = note_for_model(state, item); !note.empty()) json.field("note", note);
    });
    if (rest.size() > most) json.field("next_offset", items.size() - rest.size() + most);
  });
}

void write_item_counts(JsonWriter& json, const Progress& items) {
  json.field("total", items.total);
  for (std::size_t status = 0; status < items.counts.size(); ++status) {
    if (const std::size_t count = items.counts.at(status); count > 0)
      json.field(name_of(static_cast<TaskStatus>(status)), count);
  }
}

Result<Reply> list_tasks(const Session& session, JsonValue arguments) {
  if (!scalar_text(arguments["items_of"]).empty()) return list_items(session, arguments);
  const Outline outline = TGRUN_TRY(outline_for(session, arguments));
  return json_object([&](JsonWriter& json) {
    json.field("run", or_null(outline.run));
    json.key("tasks").objects(outline.graph.tasks(), [&](TaskIndex task) {
      json.field("id", outline.graph.id(task));
      json.field("title", outline.labels[task]);
      json.field("deps", ids_of(outline.graph, outline.graph.dependencies(task)));
      json.field("status", outline.graph.status(task));
      if (const auto items = outline.items.find(task); items != outline.items.end())
        json.key("items").object([&] { write_item_counts(json, items->second); });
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
    if (const auto items = outline.items.find(task);
        items != outline.items.end() && items->second.total > 0) {
      return fmt::format("{}: {}, {} of {} done", outline.graph.id(task), name_of(outline.graph.status(task)),
                         items->second.of(TaskStatus::done), items->second.total);
    }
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
  const Parameters opening{
      {"items_of", Parameter::Type::text,
       "A task with for_each, which is one entry. List its items instead."},
      {"offset", Parameter::Type::count, "With items_of, the next_offset of the last answer."}};
  const Parameters listing = choice.empty() ? choice : choice + opening;
  const Parameters drawing =
      choice + Parameters{{"format", Parameter::Type::text, "mermaid (the default) or dot."}};
  return {reading(make_tool(
              "list_tasks",
              "List the tasks with their dependencies and statuses, and what is wrong with a draft.", listing,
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
