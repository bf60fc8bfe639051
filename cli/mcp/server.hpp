#pragma once

#include <string_view>
#include <vector>

#include "cli/mcp/tool.hpp"

namespace tgrun::cli::mcp {

/// Serves the tools on the standard streams. When the input ends, the calls under way are still answered for
/// as long as anyone reads the output.
[[nodiscard]] Result<> serve(std::string_view instructions, const std::vector<Tool>& tools);

}  // namespace tgrun::cli::mcp
