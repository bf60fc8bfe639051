#include "cli/plan_input.hpp"

#include "cli/terminal/console.hpp"
#include "runtime/process/environment.hpp"

namespace tgrun::cli {

Path config_file() {
  if (const auto config = own_variable("XDG_CONFIG_HOME")) return Path(*config) / "tgrun/config.yaml";
  const auto home = own_variable("HOME");
  return home ? Path(*home) / ".config/tgrun/config.yaml" : Path();
}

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

Result<LoadedPlan> PlanInput::load(const Path& directory) const {
  return load_plan(
      file, {.directory = directory, .config = TGRUN_TRY(load_config(config_file())), .picked = picked});
}

Result<Plan> PlanInput::load_or_complain(const Path& directory) const {
  LoadedPlan loaded = TGRUN_TRY(load(directory));
  print_note(loaded.diagnostics.text());
  if (!loaded.plan) return bad_input("");
  return std::move(*loaded.plan);
}

}  // namespace tgrun::cli
