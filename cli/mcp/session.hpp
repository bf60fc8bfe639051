#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/dashboard/server.hpp"
#include "cli/own_program.hpp"
#include "cli/plan_input.hpp"
#include "cli/run_choice.hpp"
#include "runtime/assist/planner/draft.hpp"
#include "runtime/base/mcp/tool.hpp"

namespace tgrun::cli::serving {

using namespace mcp;

using Words = std::vector<std::string>;

/// What one client is working on: a draft, and then the run that it became.
struct Session {
  PlanInput user;  ///< The user's picks and tools.
  std::string jobs;
  std::string budget;
  std::string setup;  ///< The user's, for each draft.
  Path draft_file;    ///< For a planner, which runs nothing: the draft is kept there.

  std::optional<Draft> draft;
  RunId run;
  std::unique_ptr<DashboardServer> dashboard;

  /// Whether a call is about the draft, and not about a run.
  [[nodiscard]] bool means_draft(JsonValue arguments) const {
    return draft && scalar_text(arguments["run_id"]).empty();
  }
  /// The run that the call names, or this session's, or the latest of the directory.
  [[nodiscard]] Result<RunFolder> folder_for(JsonValue arguments) const;
  /// Refuses more work for a live run that may spend more than this server's budget.
  [[nodiscard]] Result<> check_budget_of(const RunState& state) const;
};

inline const Parameter run_parameter{"run_id", Parameter::Type::text,
                                     "A run's id. Default: the one that you are working on."};
inline const Parameter json_parameter{"json", Parameter::Type::flag, "Answer in JSON, with all details."};

}  // namespace tgrun::cli::serving
