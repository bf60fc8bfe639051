#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tgrun {

/// Whether a shell pattern names this relative path or a folder above it. As in .gitignore, a pattern with no
/// slash counts at any depth, and `**` crosses folders.
[[nodiscard]] bool matches_path(std::string_view pattern, std::string_view path);
[[nodiscard]] bool matches_any(std::span<const std::string> patterns, std::string_view path);

/// The .gitignore line that matches just this path.
[[nodiscard]] std::string ignore_line(std::string_view path);

}  // namespace tgrun
