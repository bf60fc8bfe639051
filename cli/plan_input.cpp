#include "cli/plan_input.hpp"

#include <fmt/format.h>

#include "cli/terminal/console.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/suggestion.hpp"
#include "runtime/machine/loader/grants.hpp"

namespace tgrun::cli {

Argument PlanInput::file_argument() {
  return {.names = "PLAN",
          .target = &file,
          .help = "A YAML or JSON file, or - for standard input",
          .required = true};
}

Arguments PlanInput::pick_arguments() {
  return {{"--worker", &picked.workers,
           "Who executes prompt tasks that name no worker; repeat it for later attempts", "NAME"},
          {"--reviewer", &picked.reviewer, "Who reviews tasks that name no reviewer", "NAME"}};
}

Argument PlanInput::tools_argument() {
  return {"--tools", &tools, "The servers that a model's plan may grant, such as @websearch (default: none)",
          "LIST"};
}

Arguments PlanInput::model_arguments() {
  return {
      {"--from-model", &is_from_model, "A model wrote this: refuse whatever would reach beyond the sandbox"},
      tools_argument()};
}

std::vector<std::string> PlanInput::pick_options() const {
  std::vector<std::string> options;
  std::ranges::transform(picked.workers, std::back_inserter(options),
                         [](const std::string& name) { return "--worker=" + name; });
  if (!picked.reviewer.empty()) options.push_back("--reviewer=" + picked.reviewer);
  return options;
}

std::vector<std::string> PlanInput::model_options() const {
  std::vector<std::string> options{"--from-model"};
  for (const std::string& list : tools) options.push_back("--tools=" + list);
  return options;
}

Result<LoadOptions> PlanInput::load_options(const Path& directory) const {
  auto config = TGRUN_TRY(load_config(config_file()));
  LoadOptions options{.directory = directory, .config = std::move(config), .picked = picked};
  if (!is_from_model)
    return tools.empty() ? Result<LoadOptions>(options) : bad_input("--tools goes with --from-model");
  ModelBounds& bounds = options.bounds.emplace(ModelBounds{.picked = picked});
  if (picked.reviewer.empty()) bounds.picked.reviewer = options.config.staffing.reviewer;
  const auto& servers = options.config.servers;
  for (const std::string& list : tools) {
    for (const std::string_view typed : split(list, ',')) {
      if (!bounds.tools.emplace_back(granted_name(trim(typed), servers)).empty()) continue;
      return bad_input(
          fmt::format("--tools: \"{}\" is not under \"mcp_servers\" in {}.{}", typed, config_file().native(),
                      did_you_mean(trim(typed, " @"), servers | std::views::transform(&McpServer::name))));
    }
  }
  return options;
}

Result<LoadedPlan> PlanInput::load(const Path& directory) const {
  return load_plan(file, TGRUN_TRY(load_options(directory)));
}

Result<Plan> PlanInput::load_or_complain(const Path& directory) const {
  LoadedPlan loaded = TGRUN_TRY(load(directory));
  print_note(loaded.diagnostics.text());
  if (!loaded.plan) return bad_input("");
  return std::move(*loaded.plan);
}

}  // namespace tgrun::cli
