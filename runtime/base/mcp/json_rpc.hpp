#pragma once

#include <string>
#include <string_view>

#include "messages/error.hpp"

namespace tgrun::mcp {

// The messages that an MCP server sends, each as one line without its end. An `id` or a `token` is JSON text.

[[nodiscard]] std::string result_message(std::string_view id, std::string_view result);
[[nodiscard]] std::string error_message(std::string_view id, int code, std::string_view message,
                                        std::string_view data = {});
/// The result of a tool's call.
[[nodiscard]] std::string outcome_message(std::string_view id, const Result<std::string>& outcome);
[[nodiscard]] std::string progress_message(std::string_view token, std::uint64_t count,
                                           std::string_view message);

inline constexpr int parse_error = -32700;
inline constexpr int invalid_request = -32600;
inline constexpr int no_such_method = -32601;
inline constexpr int invalid_parameters = -32602;
inline constexpr int unsupported_revision = -32022;

}  // namespace tgrun::mcp
