#pragma once

#include <vector>

#include "messages/plan.hpp"
#include "runtime/core/plan/fields.hpp"

namespace tgrun {

[[nodiscard]] std::vector<McpServer> built_in_servers();

/// An entry of `mcp_servers`.
[[nodiscard]] McpServer read_server(const Field& entry);

/// The config's `ask`: a list of `tool`, `server/tool` or `@server`, or a map from servers to their tools.
[[nodiscard]] std::vector<std::string> read_ask(const Field& field);
/// Adds those of the config's patterns that can concern the server.
void add_ask(McpServer& server, const std::vector<std::string>& patterns);
void check_ask(const std::vector<std::string>& patterns, const std::vector<McpServer>& servers,
               Diagnostics& diagnostics);

/// The server that a grant means, however it is spelled; empty if there is none.
[[nodiscard]] std::string granted_name(std::string_view typed, const std::vector<McpServer>& servers);

/// Gives the task the servers that `tools` names, and the lock of the browser.
void read_grants(const Field& tools, const std::vector<McpServer>& servers, TaskSpec& task);

}  // namespace tgrun
