#pragma once

#include "cli/command.hpp"
#include "runtime/assist/planner/user_choices.hpp"
#include "runtime/machine/loader/plan_loader.hpp"

namespace tgrun::cli {

/// The plan that a command is given, and who is picked to work on it.
struct PlanInput {
  std::string file;
  Staffing picked;
  bool is_from_model = false;
  std::vector<std::string> tools;     ///< What a model may grant, as typed.
  std::vector<std::string> settings;  ///< Each is NAME=VALUE.
  bool is_resumed = false;            ///< Then they are the run's, and the plan may have lost some since.

  [[nodiscard]] Argument file_argument();
  [[nodiscard]] Argument set_argument();
  [[nodiscard]] Arguments pick_arguments();
  [[nodiscard]] Argument tools_argument();
  /// The picks, and whether the caller is a model and what it may grant.
  [[nodiscard]] Arguments caller_arguments();

  [[nodiscard]] Result<LoadOptions> load_options(const Path& directory) const;
  /// With the user's config. `directory` is where a plan with no `workdir` works.
  [[nodiscard]] Result<LoadedPlan> load(const Path& directory) const;

  /// The same, with its errors and warnings printed.
  [[nodiscard]] Result<Plan> load_or_complain(const Path& directory) const;
};

}  // namespace tgrun::cli
