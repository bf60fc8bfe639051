#include "runtime/plan/plan_loader.hpp"

#include <fmt/core.h>

#include "runtime/plan/dependency_check.hpp"
#include "runtime/plan/keys.hpp"
#include "runtime/plan/limits.hpp"
#include "runtime/plan/secrets.hpp"
#include "runtime/plan/source.hpp"
#include "runtime/plan/task_reader.hpp"
#include "runtime/text/excerpt.hpp"

namespace tgrun {
namespace {

bool has_key(const Node& map, std::string_view name) {
  bool found = false;
  if (map.is(Node::Kind::map)) {
    map.for_each_entry([&](const Node& key, const Node&) { found |= normalized(key.text()) == name; });
  }
  return found;
}

/// The plan inside `{"graph": ...}` or `{"cmd": "run", "args": {"graph": ...}}`.
Node unwrap(Node root, Diagnostics& diagnostics) {
  if (has_key(root, "cmd") && !has_key(root, "tasks")) {
    const Fields call(root, keys::call, "the call", diagnostics);
    if (normalized(call["cmd"].text()) != "run") call["cmd"].reject("must be run");
    root = call["args"] ? call["args"].node() : Node();
  }
  if (!has_key(root, "graph") || has_key(root, "tasks")) return root;
  return Fields(root, keys::envelope, "the wrapper around \"graph\"", diagnostics)["graph"].node();
}

std::vector<Phase> read_phases(const Field& field) {
  std::vector<Phase> phases;
  std::set<std::string> seen;
  for (const Field& item : field.items()) {
    if (item.node().is(Node::Kind::map)) {
      const Fields fields(item.node(), keys::phase, "a phase", item.diagnostics());
      if (!fields["id"].mentioned()) item.reject("has a phase with no \"id\"");
      phases.push_back({fields["id"].filled_text(), fields["title"].text()});
    } else {
      phases.push_back({item.filled_text()});
    }
    if (!seen.insert(phases.back().id).second) item.reject("holds " + in_quotes(phases.back().id) + " twice");
  }
  return phases;
}

Path read_workdir(const Field& field, const Path& file, const Path& directory) {
  if (!field) return directory;
  std::error_code error;
  const Path named = std::filesystem::absolute(file, error).parent_path() / field.command();
  const Path found = std::filesystem::canonical(named, error);
  if (!std::filesystem::is_directory(found, error)) {
    field.reject(fmt::format("names {}, which is not a folder", named.lexically_normal().native()));
  }
  return found;
}

PerTask<TaskPlaces> read_tasks(const Field& tasks, const TaskReader& reader, Plan& plan) {
  PerTask<TaskPlaces> places;
  const auto read = [&](const Node& node, const Field& name) {
    auto [task, where] = reader.read(node, name);
    plan.tasks.push_back(std::move(task));
    places.push_back(where);
  };
  if (tasks.node().is(Node::Kind::map)) {
    tasks.node().for_each_entry(
        [&](const Node& key, const Node& task) { read(task, Field(tasks.key(), key, tasks.diagnostics())); });
  } else {
    plan.tasks.reserve(tasks.node().children().size());
    for (const Node& task : tasks.node().children()) read(task, {});
  }
  if (plan.tasks.empty()) tasks.reject("must list at least one task");
  return places;
}

template <class T>
std::vector<T> those_named(const std::vector<T>& items, const std::set<std::string_view>& names) {
  std::vector<T> named;
  std::ranges::copy_if(items, std::back_inserter(named),
                       [&](const T& item) { return names.contains(item.name); });
  return named;
}

/// The log stores the plan, and should not hold those parts of the user's config that the run never uses.
void keep_what_is_used(Plan& plan, const Roster& roster) {
  std::set<std::string_view> workers;
  std::set<std::string_view> roles;
  std::set<std::string_view> servers;
  const auto note = [&](const Staffing& staffing) {
    workers.insert(staffing.workers.begin(), staffing.workers.end());
    workers.insert(staffing.reviewer);
  };
  note(plan.staffing);
  note(plan.picked);
  for (const TaskSpec& task : plan.tasks) {
    note(task.staffing);
    roles.insert(task.agent);
    servers.insert(task.tools.begin(), task.tools.end());
  }
  plan.workers = those_named(roster.workers, workers);
  plan.roles = those_named(roster.roles, roles);
  plan.mcp_servers = those_named(roster.servers, servers);
}

void check_picks(const Staffing& picked, const Roster& roster, Diagnostics& diagnostics) {
  auto names = picked.workers;
  if (!picked.reviewer.empty()) names.push_back(picked.reviewer);
  for (const std::string& name : names) {
    if (auto objection = roster.objection_to(name); !objection.empty()) diagnostics.error({}, objection);
  }
}

Plan read_plan(const Node& root, std::string_view text, const Path& file, const LoadOptions& options,
               Diagnostics& diagnostics) {
  const Fields fields(root, keys::plan, "the plan", diagnostics);
  const Roster roster = read_roster(fields, options.config);
  check_picks(options.picked, roster, diagnostics);
  if (fields["memory"].flag().value_or(false))
    fields["memory"].reject(fmt::format("can only be off: memory {}", not_built_yet));
  const Path workdir = read_workdir(fields["workdir"], file, options.directory);
  GuardReader guards(file, workdir);
  Plan plan{.name = fields["name"] ? fields["name"].text() : repair_utf8(file.stem().native()),
            .workdir = workdir,
            .max_parallel = fields["max_parallel"].number(1, limits::tasks),
            .validation = read_validation(fields["validation"], roster.policy, guards),
            .env = fields["env"].variables(),
            .context = fields["context"].names(),
            .staffing = roster.staffing,
            .picked = options.picked,
            .phases = read_phases(fields["phases"]),
            .sandbox = guards.sandbox(fields["sandbox"], {}).value_or(SandboxSpec()),
            .setup = guards.setup(fields["setup"]),
            .protect = guards.paths(fields["protect"]),
            .budget_usd = fields["budget_usd"].dollars(),
            .max_wait = fields["max_wait"].duration(),
            .prices = roster.prices,
            .denied_commands = roster.policy.deny,
            .allowed_commands = roster.policy.allow};
  const TaskReader reader(plan, roster, guards, read_settings(fields, {}), diagnostics);
  if (!fields["tasks"].mentioned()) {
    diagnostics.error(root.place(), "the plan has no \"tasks\"");
    return plan;
  }
  const auto places = read_tasks(fields["tasks"], reader, plan);
  guards.settle(fields["isolation"], plan);
  check_dependencies(plan, places, diagnostics);
  check_swallowed_references(plan, places, text, diagnostics);
  keep_what_is_used(plan, roster);
  lift_secrets(plan);
  return plan;
}

}  // namespace

LoadedPlan parse_plan(std::string_view text, const Path& file, const LoadOptions& options) {
  LoadedPlan loaded{.diagnostics = Diagnostics(file == "-" ? "<stdin>" : file)};
  Diagnostics& diagnostics = loaded.diagnostics;
  Document document(diagnostics);
  if (!parse_source(text, document, diagnostics)) return loaded;
  const Node root = unwrap(document.last(), diagnostics);
  if (!root.is(Node::Kind::map)) {
    diagnostics.error(std::max(root.place(), Place{1, 1}),
                      fmt::format("the plan is {}; it must be a map that holds \"tasks\"",
                                  root.is(Node::Kind::null) ? "empty" : "not a map"));
    return loaded;
  }
  Plan plan = read_plan(root, text, file, options, diagnostics);
  if (!diagnostics.has_errors()) loaded.plan = std::move(plan);
  return loaded;
}

Result<LoadedPlan> load_plan(const Path& file, const LoadOptions& options) {
  return parse_plan(TGRUN_TRY(read_source(file)), file, options);
}

}  // namespace tgrun
