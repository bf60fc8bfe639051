#include "runtime/base/text/placeholders.hpp"

#include <algorithm>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

bool is_name_character(char c) {
  return is_alnum(c) || c == '_' || c == '-';
}

/// Calls `visit` with the offset and the name of each.
void for_each_placeholder(std::string_view text, const auto& visit) {
  for (auto at = text.find("${"); at != std::string_view::npos; at = text.find("${", at + 1)) {
    const std::string_view after = text.substr(at + 2);
    const std::string_view name(after.begin(), std::ranges::find_if_not(after, is_name_character));
    const bool is_escaped = at > 0 && text[at - 1] == '$';
    if (!is_escaped && is_placeholder_name(name) && after.substr(name.size()).starts_with('}'))
      visit(at, name);
  }
}

}  // namespace

bool is_placeholder_name(std::string_view name) {
  return !name.empty() && is_alnum(name.front()) && !is_digit(name.front()) &&
         std::ranges::all_of(name, is_name_character);
}

std::vector<std::string_view> placeholders_in(std::string_view text) {
  std::vector<std::string_view> names;
  for_each_placeholder(text, [&](std::size_t /*at*/, std::string_view name) { names.push_back(name); });
  return names;
}

std::string fill_placeholders(std::string_view text,
                              const std::function<std::optional<std::string>(std::string_view)>& value_of,
                              const std::function<std::string(std::string_view)>& rest) {
  std::string filled;
  std::size_t done = 0;
  for_each_placeholder(text, [&](std::size_t at, std::string_view name) {
    const auto value = value_of(name);
    if (!value) return;
    filled += rest(text.substr(done, at - done));
    filled += *value;
    done = at + name.size() + std::string_view("${}").size();
  });
  return filled + rest(text.substr(done));
}

}  // namespace tgrun
