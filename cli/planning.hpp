#pragma once

#include <optional>
#include <string>

#include "cli/plan_input.hpp"
#include "cli/run_choice.hpp"
#include "cli/user_engine.hpp"

namespace tgrun::cli {

/// `--setup`, for each verb that makes a plan.
[[nodiscard]] Argument setup_argument(std::string& setup);

/// What `plan` and `do` share: the goal, and having it planned.
struct Planning {
  std::string goal;
  std::string issue;
  std::string issue_title;  ///< Once `check` has put the issue into the goal.
  std::string planner;
  std::string output;
  std::string gate;
  std::string setup;
  std::string run;  ///< A planning that stopped short, to take up.
  bool tries_gate = false;
  PlanInput user{.is_from_model = true};

  [[nodiscard]] Arguments arguments();

  /// Refuses a bad goal or option before anything is paid.
  [[nodiscard]] Result<> check();

  /// `verb` and `given` are those of the call. Without a plan, it has said why and gives the exit status.
  [[nodiscard]] Result<std::variant<Planned, int>> make_plan(const std::string& verb, const Arguments& given,
                                                             std::optional<double> budget_usd,
                                                             bool is_quiet) const;

  /// Writes the plan where the user asked, or else to a new file in this directory, and gives the file.
  [[nodiscard]] Result<Path> save(const Planned& planned) const;
  /// "tgrun plan.yaml --worker=claude".
  [[nodiscard]] std::string command_to_run(const Path& file) const;
};

/// Makes the call that began this planning again, with `options` on top of its own, and gives its exit
/// status.
[[nodiscard]] Result<int> go_on_with_planning(const ChosenRun& run, const Arguments& options);

}  // namespace tgrun::cli
