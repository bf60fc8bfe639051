#pragma once

#include <vector>

#include "messages/plan.hpp"
#include "runtime/plan/fields.hpp"

namespace tgrun {

[[nodiscard]] std::vector<McpServer> built_in_servers();

/// An entry of `mcp_servers`.
[[nodiscard]] McpServer read_server(const Field& entry);

/// Gives the task the servers that `tools` names, and the lock of the browser.
void read_grants(const Field& tools, const std::vector<McpServer>& servers, TaskSpec& task);

}  // namespace tgrun
