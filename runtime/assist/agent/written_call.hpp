#pragma once

#include <span>
#include <string_view>

#include "runtime/assist/agent/conversation.hpp"

namespace tgrun::agent {

/// Whether a reply holds a tool call as text. A server passes one on like that when it cannot parse it.
[[nodiscard]] bool holds_written_call(std::string_view reply, std::span<const ToolSpec> tools);

}  // namespace tgrun::agent
