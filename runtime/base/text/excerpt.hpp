#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tgrun {

/// How much of an output an event holds.
inline constexpr std::size_t event_excerpt_bytes = 8000;

/// Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string repair_utf8(std::string_view bytes);
[[nodiscard]] bool is_utf8(std::string_view bytes);

/// Valid UTF-8 that keeps the start and the end of `bytes`, `max_bytes` in all, and says how much is left
/// out.
[[nodiscard]] std::string excerpt(std::string_view bytes, std::size_t max_bytes);

struct ExcerptEnds {
  std::size_t head_bytes = 0;
  std::size_t tail_bytes = 0;
};

/// The two halves of `excerpt`, for text that is not in memory.
[[nodiscard]] ExcerptEnds excerpt_ends(std::size_t size, std::size_t max_bytes);
[[nodiscard]] std::string join_excerpt(std::string_view head, std::size_t left_out, std::string_view tail);

/// The first line, cut to about `max_bytes`, with an ellipsis if there is more.
[[nodiscard]] std::string headline(std::string_view text, std::size_t max_bytes);

[[nodiscard]] std::string_view last_lines(std::string_view text, std::size_t count);

/// "a, b, c and 4 more", in valid UTF-8.
[[nodiscard]] std::string list_paths(const std::vector<std::string>& paths);

}  // namespace tgrun
