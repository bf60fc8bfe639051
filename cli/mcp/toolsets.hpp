#pragma once

#include <vector>

#include "cli/mcp/session.hpp"

namespace tgrun::cli::serving {

// The session has to outlive its tools.

/// plan, create_task and update_task.
[[nodiscard]] std::vector<Tool> building_tools(Session& session);
/// list_tasks, get_execution_order and visualize_dependencies.
[[nodiscard]] std::vector<Tool> viewing_tools(const Session& session);
/// run, status, show, retry, cancel, list, dash, prune and final_answer.
[[nodiscard]] std::vector<Tool> running_tools(Session& session);
[[nodiscard]] Tool assess_tool();

}  // namespace tgrun::cli::serving
