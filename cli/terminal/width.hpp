#pragma once

#include <string>
#include <string_view>

namespace tgrun::cli {

// Text as a terminal lays it out, where a character takes no, one or two columns. It must be `printable`.

[[nodiscard]] std::size_t width_of(std::string_view text);

/// On one line, with an ellipsis for what does not fit into `columns`.
[[nodiscard]] std::string clipped(std::string_view text, std::size_t columns);

/// Filled up with spaces to at least `columns`.
[[nodiscard]] std::string padded(std::string text, std::size_t columns);

}  // namespace tgrun::cli
