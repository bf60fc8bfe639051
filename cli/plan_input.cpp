#include "cli/plan_input.hpp"

#include <fmt/format.h>

#include "cli/terminal/console.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::cli {

Argument PlanInput::file_argument() {
  return required("PLAN", &file, "A YAML or JSON file, or - for standard input");
}

Argument PlanInput::set_argument() {
  return {"--set", &settings, "Give one of the plan's inputs a value; may be repeated", "NAME=VALUE"};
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

Arguments PlanInput::caller_arguments() {
  const Argument from_model{"--from-model", &is_from_model,
                            "A model wrote this: refuse whatever would reach beyond the sandbox"};
  return pick_arguments() + Arguments{from_model, tools_argument()};
}

Result<LoadOptions> PlanInput::load_options(const Path& directory) const {
  auto config = TGRUN_TRY(load_config(config_file()));
  LoadOptions options{.directory = directory, .config = std::move(config), .picked = picked};
  for (std::string_view setting : settings) {
    if (!setting.contains('='))
      return bad_input(
          fmt::format("--set takes NAME=VALUE, and {} has no =", in_quotes(repair_utf8(setting))));
    const std::string_view name = trim(take_until(setting, '='));
    options.inputs.push_back({std::string(name), std::string(setting)});
  }
  options.ignores_unknown_inputs = is_resumed;
  if (!is_from_model)
    return tools.empty() ? Result<LoadOptions>(options) : bad_input("--tools goes with --from-model");
  options.bounds = TGRUN_TRY(bounds_for(picked, tools, options.config, config_file().native()));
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
