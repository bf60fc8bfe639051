#include "runtime/assist/import/importer.hpp"
#include "runtime/assist/planner/plan_rewrite.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/plan/plan_check.hpp"
#include "runtime/core/plan/source_parser.hpp"
#include "runtime/core/state/recorder.hpp"
#include "runtime/machine/loader/plan_loader.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::fuzz {
namespace {

/// What passes for a repository, with ../holdout beside it, so that the keys of worktree isolation load.
const Path& repository() {
  static const testing::Scratch scratch;
  static const Path root = [] {
    scratch.write("holdout/test", "");
    return scratch.write("repository/.git", "").parent_path();
  }();
  return root;
}

LoadedPlan load_there(std::string_view text, const char* file, std::optional<ModelBounds> bounds = {}) {
  LoadedPlan loaded =
      parse_plan(text, repository() / file, {.directory = repository(), .bounds = std::move(bounds)});
  const std::string said = loaded.diagnostics.text();
  promise(loaded.plan.has_value() != loaded.diagnostics.has_errors(), "there is a plan or an error", said);
  promise(is_utf8(said), "messages are UTF-8", said);
  return loaded;
}

void check_that_it_can_run(const Plan& plan) {
  const auto storable = check_plan(plan);
  promise(storable.has_value(), "a plan that loads can be stored", testing::error_of(storable));
  const Event stored = through_the_log({PlanSet{std::make_shared<Plan>(plan)}});
  promise(*stored.as<PlanSet>()->plan == plan, "the log holds all of a plan");
  Recorder recorder({}, [] { return Timestamp(); });
  const auto taken = recorder.record(std::vector<Event>{{RunCreated{.run = "r"}}, stored});
  promise(taken.has_value(), "a run takes a plan that loads", testing::error_of(taken));
}

void check_rewrite(std::string_view text) {
  const auto original = load_there(text, "plan.yaml", ModelBounds()).plan;
  if (!original) return;
  const auto yaml = rewrite_plan(text, original->uses_worktrees(), "");
  promise(yaml.has_value(), "a model's plan that loads can be rewritten", testing::error_of(yaml));
  const LoadedPlan copy = load_there(*yaml, "plan.yaml", ModelBounds());
  promise(copy.plan.has_value(), "a rewritten plan loads", *yaml + copy.diagnostics.text());
  promise(copy.plan->tasks == original->tasks && copy.plan->validation == original->validation &&
              copy.plan->protect == original->protect && copy.plan->sandbox == original->sandbox,
          "a rewritten plan has the same tasks, checks and guards", *yaml);
}

void check_text(std::string_view text, const char* file) {
  const auto plan = load_there(text, file).plan;
  if (!plan) return;
  check_that_it_can_run(*plan);
  check_rewrite(text);
}

}  // namespace

void plan_yaml(std::string_view input) {
  check_text(input, "plan.yaml");
}

void plan_json(std::string_view input) {
  check_text(input, "plan.json");
}

void importers(std::string_view input) {
  const Imported imported = import_tasks(input, "list", {.gate = input.size() % 2 == 0 ? "make test" : ""});
  const std::string said = imported.diagnostics.text();
  promise(imported.plan.empty() == imported.diagnostics.has_errors(), "there is a plan or an error", said);
  promise(is_utf8(said), "messages are UTF-8", said);
  if (imported.plan.empty()) return;

  Diagnostics syntax;
  Document document(syntax);
  promise(parse_source(imported.plan, document, syntax) && !syntax.has_errors(), "an import is sound YAML",
          imported.plan + syntax.text());
  // The loader has the last word on such things as ids, and `tgrun import` passes that on.
  const auto plan = load_there(imported.plan, "plan.yaml").plan;
  if (!plan) return;
  std::size_t edges = 0;
  for (const TaskSpec& task : plan->tasks) {
    edges += task.deps.size();
    promise(task.run.empty(), "no text of a list becomes a command", imported.plan);
    for (const Check& check : task.options->validation)
      promise(check.run.empty() || check.run == "make test", "no text of a list becomes a gate",
              imported.plan);
  }
  promise(plan->tasks.size() == imported.tasks && edges == imported.edges,
          "the plan has the tasks and edges that the import counts", imported.plan);
}

}  // namespace tgrun::fuzz
