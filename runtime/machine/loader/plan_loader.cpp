#include "runtime/machine/loader/plan_loader.hpp"

#include <fmt/format.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/plan/dependency_check.hpp"
#include "runtime/core/plan/grants.hpp"
#include "runtime/core/plan/keys.hpp"
#include "runtime/core/plan/outline.hpp"
#include "runtime/core/plan/red_until_check.hpp"
#include "runtime/core/plan/secrets.hpp"
#include "runtime/core/plan/source_parser.hpp"
#include "runtime/machine/loader/input_reader.hpp"
#include "runtime/machine/loader/item_reader.hpp"
#include "runtime/machine/loader/plan_parts.hpp"
#include "runtime/machine/loader/service_turns.hpp"
#include "runtime/machine/loader/source.hpp"
#include "runtime/machine/loader/trials.hpp"

namespace tgrun {
namespace {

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

Plan read_plan(const Node& root, std::string_view text, const Path& file, const LoadOptions& options,
               LoadedPlan& loaded) {
  Diagnostics& diagnostics = loaded.diagnostics;
  const Fields fields(root, keys::of<Plan>, "the plan", diagnostics);
  const Roster& roster = loaded.roster = read_roster(fields, options.config);
  check_picks(options.picked, roster, diagnostics);
  if (options.bounds) options.bounds->check(root, roster, diagnostics);

  const Path workdir = read_workdir(fields["workdir"], file, options.directory);
  GuardReader guards(file, workdir);
  Plan by_hand{.name = repair_utf8(file.stem().native()),
               .workdir = workdir,
               .validation = read_validation(fields["validation"], roster.policy, guards),
               .staffing = roster.staffing,
               .picked = options.picked,
               .phases = read_phases(fields["phases"]),
               .sandbox = guards.sandbox(fields["sandbox"], roster.sandbox).value_or(roster.sandbox),
               .setup = guards.setup(fields["setup"]),
               .configs_budget_usd = roster.budget_usd,
               .prices = roster.prices,
               .denied_commands = roster.policy.deny,
               .allowed_commands = roster.policy.allow,
               .is_memory_off = roster.is_memory_off,
               .services = read_services(fields["services"], roster.policy),
               .inputs = read_inputs(fields["inputs"], options, diagnostics)};
  Plan plan = keys::read(fields, std::move(by_hand), guards);
  if (options.bounds) ModelBounds::check_budget(fields["budget_usd"], plan);
  if (options.bounds) plan.sandbox.mode = SandboxSpec::Mode::required;
  fill_plan(plan, fields, options.bounds.has_value(), diagnostics);
  const TaskReader reader(plan, roster, guards, plan.defaults, diagnostics, options.bounds);
  if (!fields["tasks"].mentioned()) {
    diagnostics.error(root.location(), "the plan has no \"tasks\"");
    return plan;
  }
  const auto locations = read_tasks(fields["tasks"], reader, plan);
  guards.finish(fields["isolation"], plan);
  take_turns_at_services(plan, diagnostics);
  settle_red_until(plan, locations, diagnostics);
  check_dependencies(plan, locations, diagnostics);
  check_commented_references(plan, locations, text, diagnostics);
  fill_tasks(plan, locations, diagnostics);
  keep_what_is_used(plan, roster);
  if (!diagnostics.has_errors()) plan.trials = choose_trials(plan);
  if (!plan.mcp_servers.empty()) check_ask(roster.ask, roster.servers, diagnostics);
  extract_secrets(plan);
  if (!diagnostics.has_errors()) add_written_items(plan, locations);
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
    diagnostics.error(std::max(root.location(), SourceLocation{1, 1}),
                      fmt::format("the plan is {}; it must be a map that holds \"tasks\"",
                                  root.is(Node::Kind::null) ? "empty" : "not a map"));
    return loaded;
  }
  Plan plan = read_plan(root, text, file, options, loaded);
  if (!diagnostics.has_errors()) loaded.plan = std::move(plan);
  return loaded;
}

Result<LoadedPlan> make_plan(const PlanOutline& outline, const LoadOptions& options) {
  LoadedPlan loaded{.diagnostics = Diagnostics("plan.json")};
  Document document(loaded.diagnostics);
  TGRUN_TRY(build_document(outline, document));
  if (loaded.diagnostics.has_errors()) return loaded;
  Plan plan = read_plan(document.last(), {}, loaded.diagnostics.file(), options, loaded);
  if (!loaded.diagnostics.has_errors()) loaded.plan = std::move(plan);
  return loaded;
}

Result<LoadedPlan> load_plan(const Path& file, const LoadOptions& options) {
  return parse_plan(TGRUN_TRY(read_source(file)), file, options);
}

}  // namespace tgrun
