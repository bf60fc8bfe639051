#pragma once

#include "messages/ids.hpp"
#include "runtime/assist/agent/tool.hpp"
#include "runtime/base/io/descriptor.hpp"

namespace tgrun::agent {

struct McpCommand {
  std::string name;
  std::string script;
  std::vector<std::string> tools;                    ///< If any, the only ones to offer.
  Duration call_timeout = std::chrono::minutes(10);  ///< Without a word of progress.
};

/// Starts the server, and gives its tools as `<server>__<tool>`. It lives as long as they do.
[[nodiscard]] Result<std::vector<Tool>> mcp_tools_of(const McpCommand& command);

}  // namespace tgrun::agent
