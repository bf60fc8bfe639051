#pragma once

#include <string>

#include "runtime/assist/agent/tool.hpp"

namespace tgrun::agent {

// What a worker may look up beyond its prompt. Both only read.

/// Searches a project's memory, which need not exist yet, for what other runs have left.
[[nodiscard]] Tool recall_tool(const Path& memory, const std::string& own_run);

/// Reads the report of the dependency `task` in the run's folder of reports, from `offset` on.
[[nodiscard]] Tool expand_tool(const Path& reports, std::size_t max_bytes);

/// About `max_bytes` of the file, and where it goes on.
[[nodiscard]] Result<std::string> read_part(const Path& file, std::size_t offset, std::size_t max_bytes);

}  // namespace tgrun::agent
