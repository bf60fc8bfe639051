#include "runtime/machine/loader/addition.hpp"

#include <fmt/format.h>

#include "runtime/core/graph/task_graph.hpp"
#include "runtime/core/plan/dependency_check.hpp"
#include "runtime/core/plan/items.hpp"
#include "runtime/core/plan/keys.hpp"
#include "runtime/core/plan/red_until_check.hpp"
#include "runtime/core/plan/secrets.hpp"
#include "runtime/core/plan/source_parser.hpp"
#include "runtime/machine/loader/input_reader.hpp"
#include "runtime/machine/loader/item_reader.hpp"
#include "runtime/machine/loader/plan_parts.hpp"
#include "runtime/machine/loader/service_turns.hpp"

namespace tgrun {
namespace {

/// Within a run, a name keeps its meaning.
template <class T>
void keep_definitions(std::vector<T>& items, const std::vector<T>& of_run, const Field& defined) {
  for (const T& item : of_run) replace_named(items, item);
  for (const Field& entry : defined.entries()) {
    if (find_named(of_run, entry.key().text()) != nullptr)
      entry.reject("is defined in the run already; leave it out, or give it another name");
  }
}

Roster roster_for(const Fields& fields, const Plan& plan, Roster wider) {
  keep_definitions(wider.workers, plan.workers, fields["workers"]);
  keep_definitions(wider.roles, plan.roles, fields["roles"]);
  keep_definitions(wider.servers, plan.mcp_servers, fields["mcp_servers"]);
  wider.staffing = {};
  return read_roster(fields, std::move(wider));
}

void mark_as_added(TaskSpec& task, const Staffing& staffing) {
  task.is_added = true;
  Staffing& own = task.options.edit().staffing;
  if (own.workers.empty()) own.workers = staffing.workers;
  if (!own.all_reviewers().empty()) return;
  own.reviewer = staffing.reviewer;
  own.reviewers = staffing.reviewers;
}

void keep_users_yardstick(const Plan& whole, const PerTask<TaskLocations>& locations,
                          Diagnostics& diagnostics) {
  if (std::ranges::all_of(whole.tasks, &TaskSpec::is_from_model)) return;
  for (const TaskIndex task : whole.tasks.indices()) {
    const TaskOptions& options = *whole.tasks[task].options;
    if (locations[task].id.line == 0) continue;
    if (!options.services.empty()) {
      diagnostics.error(
          locations[task].id,
          R"("services" is not for a task that a model adds to a person's run: )"
          "they would run beside that person's checks. Start the server in the task's own check.");
    }
    if (options.may_change.empty() && options.red_until.empty()) continue;
    diagnostics.error(
        locations[task].id,
        R"("may_change" and "red_until" are not for a task that a model adds to a person's run: )"
        "they would let it change that person's tests");
  }
}

Plan read_addition(const Node& root, std::string_view text, const Path& file, Plan whole,
                   const std::optional<ModelBounds>& bounds, const Staffing& picked, LoadedPlan& loaded) {
  Diagnostics& diagnostics = loaded.diagnostics;
  const bool is_one_task = member(root, "id", diagnostics).mentioned();
  const bool has_settings = root.is(Node::Kind::map) && !is_one_task;
  const Fields fields =
      has_settings ? Fields(root, keys::addition, "what is added to a run", diagnostics) : Fields();
  const Field tasks = has_settings ? fields["tasks"] : Field(root, root, diagnostics);
  if (!tasks || (!is_one_task && tasks.node().children().empty())) {
    diagnostics.error(std::max(root.location(), SourceLocation{1, 1}),
                      "there is nothing to add: give a task, a list of tasks, or \"tasks\"");
    return {};
  }
  if (bounds && has_settings) bounds->check(root, loaded.roster, diagnostics);
  const Roster roster = roster_for(fields, whole, loaded.roster);
  Plan addition{.phases = read_phases(fields["phases"])};
  whole.extend(addition);

  GuardReader guards(file, whole.workdir);
  const TaskReader reader(whole, roster, guards, read_settings(fields, whole.defaults), diagnostics, bounds);
  const auto known = static_cast<std::ptrdiff_t>(whole.tasks.size());
  PerTask<TaskLocations> locations(whole.tasks.size());
  if (is_one_task) {
    std::tie(whole.tasks.emplace_back(), locations.emplace_back()) = reader.read(root, {});
  } else {
    std::ranges::copy(read_tasks(tasks, reader, whole), std::back_inserter(locations));
  }
  guards.check_against_run(whole, diagnostics);
  take_turns_at_services(whole, diagnostics);
  settle_red_until(whole, locations, diagnostics);
  check_dependencies(whole, locations, diagnostics);
  check_commented_references(whole, locations, text, diagnostics);

  if (bounds) keep_users_yardstick(whole, locations, diagnostics);
  fill_tasks(whole, locations, diagnostics);
  if (!diagnostics.has_errors()) add_written_items(whole, locations);
  addition.tasks.assign(whole.tasks.begin() + known, whole.tasks.end());
  check_picks(picked, roster, diagnostics);
  for (TaskSpec& task : addition.tasks) {
    mark_as_added(task, picked);
    mark_as_added(task, roster.staffing);
  }
  keep_what_is_used(addition, roster);
  return addition;
}

}  // namespace

LoadedPlan parse_addition(std::string_view text, const Path& file, const Plan& plan, Roster roster,
                          const std::optional<ModelBounds>& bounds, const Staffing& picked) {
  LoadedPlan loaded{.diagnostics = Diagnostics(file == "-" ? "<stdin>" : file), .roster = std::move(roster)};
  Document document(loaded.diagnostics);
  if (!parse_source(text, document, loaded.diagnostics)) return loaded;
  Plan addition = read_addition(document.last(), text, file, plan, bounds, picked, loaded);
  // The log holds no key, and a resume has no other place to find an added task.
  extract_secrets(addition);
  if (!addition.secrets.values.empty())
    loaded.diagnostics.error({},
                             "an added task, its worker or its server spells out a key under \"env\". Name a "
                             "variable instead, as in ${MY_KEY}.");
  if (!loaded.diagnostics.has_errors()) loaded.plan = std::move(addition);
  return loaded;
}

Result<std::shared_ptr<const Plan>> with_added_tasks(std::shared_ptr<const Plan> plan, const Plan& earlier) {
  const auto is_runs_own = [](const TaskSpec& task) { return task.is_added || task.options->item; };
  if (std::ranges::none_of(earlier.tasks, is_runs_own)) return plan;
  if (auto renamed = with_known_item_ids(*plan, earlier)) plan = std::make_shared<Plan>(std::move(*renamed));
  const TaskGraph defined = TGRUN_TRY(TaskGraph::of(*plan));
  Plan addition;
  for (const TaskSpec& task : earlier.tasks) {
    if (defined.find(task.id)) continue;
    const auto& item = task.options->item;
    const auto fan_out = item ? defined.find(item->of) : std::nullopt;
    if (item && fan_out && !plan->tasks[*fan_out].list_source().empty()) {
      addition.tasks.push_back(TGRUN_TRY(task_for_item(*plan, plan->tasks[*fan_out], *item, task.id)));
    } else if (task.is_added && !fan_out) {
      addition.tasks.push_back(task);
    }
  }
  if (addition.tasks.empty()) return plan;
  std::ranges::copy_if(earlier.phases, std::back_inserter(addition.phases), [&](const Phase& phase) {
    return std::ranges::any_of(addition.tasks,
                               [&](const TaskSpec& task) { return task.options->phase == phase.id; });
  });
  keep_what_is_used(addition,
                    {.workers = earlier.workers, .roles = earlier.roles, .servers = earlier.mcp_servers});
  auto whole = std::make_shared<Plan>(*plan);
  whole->extend(addition);
  const auto missing = TGRUN_TRY(TaskGraph::of(*whole)).missing();
  if (missing.empty()) return whole;
  return bad_input(fmt::format(
      R"(task "{0}" was added to the run and depends on "{1}", which the plan no longer has. Put "{1}" back, define "{0}" in the plan, or start anew with --fresh.)",
      whole->tasks[missing.front().task].id, missing.front().dependency));
}

}  // namespace tgrun
