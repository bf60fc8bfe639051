#pragma once

#include "runtime/assist/agent/known_files.hpp"
#include "runtime/assist/agent/reach.hpp"
#include "runtime/assist/agent/tool.hpp"

namespace tgrun::agent {

// The tools for one file. Their errors say what to do next, which a small model does not work out by itself.
// `known` has to outlive them.

[[nodiscard]] Tool read_tool(const Reach& reach, KnownFiles& known);
[[nodiscard]] Tool write_tool(const Reach& reach, KnownFiles& known);
[[nodiscard]] Tool patch_tool(const Reach& reach);

}  // namespace tgrun::agent
