#include "runtime/context/question.hpp"

#include <optional>
#include <ranges>

#include "runtime/text/ascii.hpp"
#include "runtime/text/excerpt.hpp"

namespace tgrun {
namespace {

/// What follows `BLOCKED:` at the start of the line.
std::optional<std::string_view> after_marker(std::string_view line) {
  constexpr std::string_view marker = "BLOCKED";
  consume(line, byte_order_mark);
  line = trim_start(line, "# \t");
  const bool is_code = line.starts_with('`');
  line = trim_start(line, "*_`");
  const std::string_view word = line.substr(0, marker.size());
  std::string_view rest = trim_start(line.substr(word.size()), "*_` ");
  // "Blocked: 0" is a line of a tally.
  const bool is_marker = word == marker || (to_lower(word) == to_lower(marker) && rest.contains('?'));
  if (!is_marker || !(consume(rest, ":") || consume(rest, "—"))) return std::nullopt;
  rest = trim(trim_start(rest, "*_`"));
  if (rest.ends_with("**")) rest = trim(rest, "*");
  if (is_code && std::ranges::count(rest, '`') % 2 == 1 && rest.ends_with('`')) rest.remove_suffix(1);
  return rest;
}

bool is_blank_or_a_choice(std::string_view line) {
  line = trim(line);
  const std::string_view label = line.substr(0, line.find(' '));
  const bool is_numbered =
      label.size() <= 3 && (label.ends_with(')') || (label.ends_with('.') && is_digit(label.front())));
  return line.empty() || label == "-" || label == "*" || is_numbered;
}

}  // namespace

std::string parse_question(std::string_view reply) {
  reply = trim(reply);
  const auto lines = split(reply, '\n');
  const auto found = std::ranges::find_if(
      std::views::reverse(lines), [](std::string_view line) { return after_marker(line).has_value(); });
  if (found == lines.rend()) return {};
  std::string question(after_marker(*found).value_or(""));
  const auto further = std::ranges::subrange(found.base(), lines.end());
  if (!question.empty() && !lines.back().contains('?') && !std::ranges::all_of(further, is_blank_or_a_choice))
    return {};  // It went on from there.
  for (const std::string_view line : further) question.append("\n").append(trim(line, "\r"));
  return trim(question).empty() ? "It is blocked, and does not say by what." : tidy_question(question);
}

std::string tidy_question(std::string_view question) {
  constexpr std::size_t max_bytes = 4000;
  const std::string word = to_lower(trim(question, " \t\r\n.()-\""));
  for (const std::string_view filler :
       {"", "none", "null", "n/a", "no", "nothing", "false", "no question", "no questions"}) {
    if (word == filler) return {};
  }
  return excerpt(trim(question), max_bytes);
}

}  // namespace tgrun
