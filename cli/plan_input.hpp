#pragma once

#include "cli/command.hpp"
#include "runtime/plan/plan_loader.hpp"

namespace tgrun::cli {

/// The user's config, which need not exist.
[[nodiscard]] Path config_file();

/// The plan that a command is given, and who is picked to work on it.
struct PlanInput {
  std::string file;
  Staffing picked;

  [[nodiscard]] Argument file_argument();
  [[nodiscard]] Arguments pick_arguments();

  /// With the user's config. `directory` is where a plan with no `workdir` works.
  [[nodiscard]] Result<LoadedPlan> load(const Path& directory) const;

  /// The same, with its errors and warnings printed.
  [[nodiscard]] Result<Plan> load_or_complain(const Path& directory) const;
};

}  // namespace tgrun::cli
