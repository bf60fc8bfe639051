#include "runtime/attempt/prompts/question.hpp"

#include <optional>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/code_fence.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/words.hpp"

namespace tgrun {
namespace {

bool has_question_mark(std::string_view text) {
  return text.contains('?') || text.contains("？");
}

/// What follows `BLOCKED:` at the start of the line. With a question mark it may also follow a bullet, a sign
/// or a sentence, and be in any letter case; without one, "Blocked: 0" is a line of a tally.
std::optional<std::string_view> after_marker(std::string_view line) {
  constexpr std::string_view marker = "BLOCKED";
  consume(line, byte_order_mark);
  line = trim_start(line, "# \t");
  const std::size_t at = to_lower(line).find(to_lower(marker));
  if (at == std::string::npos || line.starts_with('>')) return std::nullopt;
  const std::string_view before = trim(line.substr(0, at), " *_`");
  std::string_view rest = trim_start(line.substr(at + marker.size()), "*_` ");
  const bool is_plain = before.empty() && !line.starts_with("* ") && line.substr(at).starts_with(marker);
  const bool is_apart = std::ranges::none_of(before, is_alnum) || before.ends_with('.');
  if (!is_plain && !(is_apart && has_question_mark(rest))) return std::nullopt;
  if (!consume(rest, ":") && !consume(rest, "：") && !consume(rest, "—")) return std::nullopt;
  rest = trim(trim_start(rest, "*_`"));
  if (rest.ends_with("**")) rest = trim(rest, "*");
  if (line.starts_with('`') && std::ranges::count(rest, '`') % 2 == 1 && rest.ends_with('`'))
    rest.remove_suffix(1);
  return rest;
}

bool is_a_choice(std::string_view line) {
  const std::string_view label = line.substr(0, line.find(' '));
  const bool is_numbered =
      label.size() <= 3 && (label.ends_with(')') || (label.ends_with('.') && is_digit(label.front())));
  return label == "-" || label == "*" || is_numbered;
}

bool has_any(const std::string& words, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(
      phrases, [&](std::string_view phrase) { return words.contains(fmt::format(" {} ", phrase)); });
}

/// Whether the lines below a question belong to it. Otherwise the worker has gone on from there.
bool goes_on_asking(std::string_view question, std::span<const std::string_view> below) {
  CodeFence fence;
  std::string prose;
  for (std::string_view line : below) {
    line = trim(line);
    if (!fence.toggles(line) && !fence.open() && !is_a_choice(line)) prose.append(line).append(" ");
  }
  const auto words = words_of(prose);
  if (words.empty() || has_question_mark(prose)) return true;
  const std::string text = fmt::format(" {} ", fmt::join(words, " "));
  if (has_any(text,
              {"never mind", "anyway", "no longer", "resolved", "solved", "is done", "all done", "went on"}))
    return false;
  // One sentence that is wrapped: it stops in the middle, and goes on in lower case to its full stop.
  const bool is_wrapped =
      is_alnum(question.back()) && trim(prose).starts_with(words.front()) && trim(prose).ends_with('.');
  return is_wrapped ||
         has_any(text, {"please", "let me know", "tell me", "option", "options", "cannot", "waiting", "until",
                        "not changed", "no changes", "no files", "your answer", "your decision"});
}

}  // namespace

std::string parse_question(std::string_view reply) {
  const auto lines = split(trim(reply), '\n');
  std::optional<std::size_t> marked;
  CodeFence fence;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    // The last line counts even in a fence, which is then one that was left open.
    const bool is_quoted = (fence.toggles(trim(lines[at])) || fence.open()) && at + 1 < lines.size();
    if (!is_quoted && after_marker(lines[at])) marked = at;
  }
  if (!marked) return {};
  std::string question(after_marker(lines[*marked]).value_or(""));
  const auto below = std::span(lines).subspan(*marked + 1);
  if (!question.empty() && !goes_on_asking(question, below)) return {};
  for (const std::string_view line : below) question.append("\n").append(trim(line, "\r"));
  return trim(question).empty() ? "It is blocked, and does not say by what." : tidy_question(question);
}

std::string tidy_question(std::string_view question) {
  constexpr std::size_t max_bytes = 4000;
  const std::string text = to_lower(trim(question, " \t\r\n.()-\""));
  const std::string start = text.substr(0, text.find_first_of(",;"));
  if (text.empty() || text == "no" || text == "null" || text == "false") return {};
  for (const std::string_view filler : {"none", "n/a", "nothing", "no question", "no questions"}) {
    if (start == filler && !has_question_mark(text)) return {};
  }
  return excerpt(trim(question), max_bytes);
}

}  // namespace tgrun
