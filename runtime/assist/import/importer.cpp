#include "runtime/assist/import/importer.hpp"

#include <set>

#include <fmt/format.h>
#include <utf8.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/references.hpp"
#include "runtime/core/graph/cycles.hpp"
#include "runtime/core/plan/limits.hpp"
#include "runtime/core/plan/source_parser.hpp"
#include "runtime/core/plan/yaml_writer.hpp"

namespace tgrun {
namespace {

/// A first line that is a whole object with an id, where Task Master's would hold the list.
bool starts_with_an_issue(std::string_view text) {
  Diagnostics ignored;
  Document document(ignored);
  text = trim_start(text);
  if (!parse_json(take_until(text, '\n'), document, ignored))
    return trim_start(text, "\r\n").starts_with("{\"");
  const Node root = document.last();
  return member(root, "id", ignored) && !member(root, "tasks", ignored);
}

TaskList read_any_list(std::string_view text, const ImportOptions& options, Diagnostics& diagnostics) {
  if (text.size() > limits::yaml_bytes) {
    diagnostics.error({}, "over the limit of 32 MiB for a list to import");
    return {};
  }
  consume(text, byte_order_mark);
  if (const auto* bad = utf8::find_invalid(text.begin(), text.end()); bad != text.end()) {
    diagnostics.error(LocationFinder(text).at(static_cast<std::size_t>(bad - text.begin())),
                      "this is not UTF-8; save the file as that");
    return {};
  }
  const bool is_json = trim_start(text).starts_with('{');
  if (is_json && !starts_with_an_issue(text)) return read_task_master(text, options, diagnostics);
  if (!options.tag.empty()) diagnostics.error({}, "--tag is for Task Master's tasks.json");
  return is_json ? read_beads(text, diagnostics) : read_spec_kit(text, options, diagnostics);
}

using ListedById = std::map<std::string, const ListedTask*>;

/// The open tasks that it has to wait for, through any groups.
std::vector<std::string> open_dependencies(const ListedTask& task, const ListedById& by_id,
                                           Diagnostics& diagnostics) {
  using enum ListedTask::Kind;
  std::vector<std::string> ids;
  std::set<std::string> seen;
  auto queue = task.deps;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const auto [id, location] = queue[next];
    if (!seen.insert(id).second) continue;
    const auto found = by_id.find(id);
    if (found == by_id.end() || found->second->kind == set_aside) {
      diagnostics.warn(
          location,
          fmt::format("task {} depends on {}, which {}; it is imported without that", task.id, in_quotes(id),
                      found == by_id.end() ? "does not exist" : "is not done and is left out"));
    } else if (found->second->kind == group) {
      std::ranges::copy(found->second->deps, std::back_inserter(queue));
    } else if (found->second->kind == open) {
      ids.push_back(id);
    }
  }
  return ids;
}

struct OpenTask {
  const ListedTask* listed = nullptr;
  std::vector<std::string> deps;
};

void write_open_task(YamlWriter& yaml, const OpenTask& open, const std::string& gate) {
  const ListedTask& task = *open.listed;
  yaml.field("id", task.id);
  yaml.field("title", task.title);
  yaml.field("phase", task.phase);
  yaml.field("deps", open.deps);
  if (task.priority != default_priority) yaml.field("priority", std::to_string(task.priority));
  // In the source, #12 names a task. In a prompt it would become that task's whole report.
  yaml.field("prompt", substitute_references(task.prompt, open.deps,
                                             [](std::string_view id) { return std::string(id); }));
  const bool has_gate = task.takes_gate && !gate.empty();
  if (!has_gate && task.expect.empty()) return;
  yaml.text("validation").list([&] {
    if (has_gate) yaml.map([&] { yaml.field("run", gate); });
    if (!task.expect.empty()) yaml.map([&] { yaml.field("expect", task.expect); });
  });
}

void write_phase(YamlWriter& yaml, const Phase& phase) {
  yaml.field("id", phase.id);
  yaml.field("title", phase.title);
}

std::string write_imported_plan(const TaskList& list, const PerTask<OpenTask>& tasks,
                                const ImportOptions& options) {
  std::set<std::string> used;
  for (const OpenTask& task : tasks) used.insert(task.listed->phase);
  std::vector<Phase> phases;
  std::ranges::copy_if(list.phases, std::back_inserter(phases),
                       [&](const Phase& phase) { return used.erase(phase.id) > 0; });
  YamlWriter yaml;
  yaml.map([&] {
    yaml.field("setup", options.setup);
    if (!phases.empty()) {
      yaml.text("phases").list([&] {
        for (const Phase& phase : phases)
          yaml.map([&] { write_phase(yaml, phase); }, YamlWriter::Layout::line);
      });
    }
    yaml.text("tasks").list([&] {
      for (const OpenTask& task : tasks) yaml.map([&] { write_open_task(yaml, task, options.gate); });
    });
  });
  return yaml.finish();
}

/// No open task need lead into such a cycle, so the plan's own graph would not show it.
void name_cycles_of_groups(const TaskList& list, Diagnostics& diagnostics) {
  TaskGraph graph;
  for (const ListedTask& task : list.tasks) {
    const auto ids = task.deps | std::views::transform(&ListedTask::Dependency::id);
    if (task.kind == ListedTask::Kind::group) std::ignore = graph.add(task.id, {ids.begin(), ids.end()});
  }
  for (const Cycle& cycle : find_cycles(graph))
    diagnostics.warn({}, "epics depend on each other: " + describe_cycle(graph, cycle));
}

/// Makes the ids unique, counts what is left out, and names what cannot be a task.
ListedById index_tasks(TaskList& list, Imported& imported) {
  using enum ListedTask::Kind;
  UniqueIds ids;
  ListedById by_id;
  for (ListedTask& task : list.tasks) {
    if (task.id.empty()) imported.diagnostics.error(task.location, "this task has no id");
    if (!task.id.empty()) by_id[task.id = ids.unique(task, imported.diagnostics)] = &task;
    if (task.kind == open && task.prompt.empty())
      imported.diagnostics.error(task.location, "this task has neither a title nor a description");
    if (task.kind == group && task.deps.empty())
      imported.diagnostics.warn(task.location,
                                fmt::format("the epic {} has no tasks, and is no work itself", task.id));
    if (task.kind == finished) ++imported.finished;
    if (task.kind == group) ++imported.groups;
    if (task.kind == set_aside) imported.set_aside.push_back(task.id);
  }
  return by_id;
}

}  // namespace

Imported import_tasks(std::string_view text, const std::string& file, const ImportOptions& options) {
  Imported imported{.diagnostics = Diagnostics(file == "-" ? "<stdin>" : file)};
  Diagnostics& diagnostics = imported.diagnostics;
  TaskList list = read_any_list(text, options, diagnostics);
  imported.format = list.format;
  const ListedById by_id = index_tasks(list, imported);
  if (diagnostics.has_errors()) return imported;
  name_cycles_of_groups(list, diagnostics);

  TaskGraph graph;
  PerTask<OpenTask> tasks;
  for (const ListedTask& task : list.tasks) {
    if (task.kind != ListedTask::Kind::open) continue;
    tasks.push_back({&task, open_dependencies(task, by_id, diagnostics)});
    std::ignore = graph.add(task.id, tasks.back().deps);
    imported.edges += tasks.back().deps.size();
  }
  imported.tasks = tasks.size();
  for (const Cycle& cycle : find_cycles(graph))
    diagnostics.error(
        tasks[cycle.front()].listed->location,
        fmt::format("dependency cycle: {} (each depends on the next). Only you know which of these to drop.",
                    describe_cycle(graph, cycle)));
  if (tasks.empty())
    diagnostics.error({}, fmt::format("no task is open; {} are finished, and {} set aside", imported.finished,
                                      imported.set_aside.size()));
  if (!diagnostics.has_errors()) imported.plan = write_imported_plan(list, tasks, options);
  return imported;
}

}  // namespace tgrun
