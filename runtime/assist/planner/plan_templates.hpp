#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "messages/error.hpp"
#include "runtime/assist/planner/project_commands.hpp"

namespace tgrun {

/// What a ready plan adds to the lines that fit every first plan to its project.
struct PlanTemplate {
  std::string inputs;  ///< YAML, as is `tasks`.
  std::string tasks;
  std::string options;      ///< What its command line needs, such as `--set bug="…"`.
  std::string advice;       ///< Whole lines, for the user who is about to run it.
  bool only_reads = false;  ///< Then it has no gate, since red tests are a finding.
};

[[nodiscard]] std::vector<std::string> template_names();

/// Refuses an unknown name, and outside a repository a template that needs git. `plan_file`
/// is where the plan will lie, as a path below the working directory.
[[nodiscard]] Result<PlanTemplate> plan_template(std::string_view name, const ProjectCommands& project,
                                                 bool is_in_repository, std::string_view plan_file);

}  // namespace tgrun
