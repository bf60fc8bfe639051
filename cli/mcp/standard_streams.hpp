#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "runtime/base/io/file.hpp"
#include "runtime/base/mcp/tool.hpp"

namespace tgrun::cli {

// MCP's stdio transport: a message a line.

[[nodiscard]] Result<> read_messages(const Path& source, const std::function<void(std::string_view)>& take);
/// Any thread may send.
void send_line(std::string_view line);

/// When the input ends, the calls under way are still answered for as long as anyone reads the output.
[[nodiscard]] Result<> serve(std::string_view instructions, std::vector<mcp::Tool> tools);

}  // namespace tgrun::cli
