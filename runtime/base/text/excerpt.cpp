#include "runtime/base/text/excerpt.hpp"

#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

std::string repair_utf8(std::string_view bytes) {
  return utf8::replace_invalid(bytes);
}

bool is_utf8(std::string_view bytes) {
  return utf8::is_valid(bytes.begin(), bytes.end());
}

ExcerptEnds excerpt_ends(std::size_t size, std::size_t max_bytes) {
  if (size <= max_bytes) return {size, 0};
  // Failures and conclusions come last, so the end gets the larger share.
  const std::size_t head_bytes = max_bytes / 4;
  return {head_bytes, max_bytes - head_bytes};
}

std::string join_excerpt(std::string_view head, std::size_t left_out, std::string_view tail) {
  if (left_out == 0) return repair_utf8(head);
  return repair_utf8(fmt::format("{}\n[... {} bytes left out ...]\n{}", head, left_out, tail));
}

std::string excerpt(std::string_view bytes, std::size_t max_bytes) {
  const auto [head, tail] = excerpt_ends(bytes.size(), max_bytes);
  return join_excerpt(bytes.substr(0, head), bytes.size() - head - tail, bytes.substr(bytes.size() - tail));
}

std::string headline(std::string_view text, std::size_t max_bytes) {
  text = trim(text);
  auto length = std::min({text.find_first_of("\r\n"), text.size(), max_bytes});
  // A character is not cut in two.
  while (length < text.size() && (text[length] & 0xC0) == 0x80) ++length;
  return repair_utf8(text.substr(0, length)) + (length < text.size() ? "…" : "");
}

std::string_view last_lines(std::string_view text, std::size_t count) {
  text = text.substr(0, text.find_last_not_of(whitespace) + 1);
  for (std::size_t end = text.size(); end > 0; --end) {
    if (text[end - 1] == '\n' && --count == 0) return text.substr(end);
  }
  return text;
}

std::string list_paths(const std::vector<std::string>& paths) {
  constexpr std::size_t max_named = 20;
  const std::string more =
      paths.size() > max_named ? fmt::format(" and {} more", paths.size() - max_named) : "";
  return repair_utf8(fmt::format("{}{}", fmt::join(paths | std::views::take(max_named), ", "), more));
}

}  // namespace tgrun
