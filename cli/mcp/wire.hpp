#pragma once

#include <functional>
#include <string_view>

#include "runtime/io/file.hpp"

namespace tgrun::cli::mcp {

// JSON-RPC as MCP's stdio transport has it: a message a line. Any thread may send. An `id` is JSON text.

[[nodiscard]] Result<> read_messages(const Path& source, const std::function<void(std::string_view)>& take);

void send_line(std::string_view line);
void send_result(std::string_view id, std::string_view result);
void send_error(std::string_view id, int code, std::string_view message);
/// The result of a tool's call.
void send_outcome(std::string_view id, const Result<std::string>& outcome);
/// Nothing is sent without a `token`.
void send_progress(std::string_view token, std::uint64_t count, std::string_view message);

inline constexpr int parse_error = -32700;
inline constexpr int invalid_request = -32600;
inline constexpr int no_such_method = -32601;
inline constexpr int invalid_parameters = -32602;

}  // namespace tgrun::cli::mcp
