#include "runtime/context/verdict.hpp"

#include "runtime/text/excerpt.hpp"

namespace tgrun {
namespace {

constexpr std::size_t max_evidence_bytes = 2000;

/// Drops the punctuation and emphasis that stand between the parts of a verdict line.
std::string_view after_separators(std::string_view text) {
  do {
    text = trim_start(text, " \t*_:,.;-=");
  } while (consume(text, "—") || consume(text, "–") || consume(text, "\u00A0"));
  return text;
}

/// `PASS:` and `PASS—` end the word; `PASSED`, `PASS/FAIL`, `PASS?` and `PASS-ish` are other words.
bool ends_a_word(std::string_view rest) {
  rest = trim_start(rest, "*_");
  if (rest.starts_with('-')) return rest.size() == 1 || !is_alnum(rest[1]);
  return rest.empty() || rest.starts_with('(') || after_separators(rest) != rest;
}

bool says_something(std::string_view evidence) {
  // 0xC3 to 0xE1 and 0xE3 to 0xED open the letters of other scripts, but not dashes, symbols or emoji.
  return std::ranges::any_of(evidence, [](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return is_alnum(c) || (byte >= 0xC3 && byte <= 0xED && byte != 0xE2);
  });
}

/// `PASS or FAIL`, `pass is not warranted`, or a form that was not filled in.
bool hedges(std::string_view evidence) {
  const std::string text = to_lower(evidence);
  const bool is_placeholder = text.starts_with('<') && text.find('>') + 1 == text.size();
  return is_placeholder || std::ranges::any_of(std::array{"/", "|", "or ", "is ", "would ", "cannot ", "if "},
                                               [&](const char* start) { return text.starts_with(start); });
}

}  // namespace

void VerdictReader::read_line(std::string_view line) {
  while (!line.empty()) read_piece(take_until(line, '\r'));
}

void VerdictReader::read_piece(std::string_view line) {
  consume(line, byte_order_mark);
  const bool is_indented_code = line.starts_with("    ") || line.starts_with('\t');
  line = trim(line);
  if (fence_.toggles(line) || fence_.open()) return;

  const bool is_list_item = consume(line, "- ") || consume(line, "* ");
  line = trim_start(trim_start(line, "# \t"), "*_");
  constexpr std::string_view keyword = "verdict";
  if (to_lower(line.substr(0, keyword.size())) != keyword) return;
  line.remove_prefix(keyword.size());
  if (!ends_a_word(line)) return;
  const bool announces = trim_start(line, "*_ ").starts_with(':');
  line = after_separators(line);
  const std::string word = to_lower(line.substr(0, 4));
  const std::string_view rest = line.substr(word.size());
  const std::string_view evidence = trim(after_separators(rest), " \t*");

  const bool has_failed = verdict_ && verdict_->outcome == Outcome::fail;
  if (word == "fail" && ends_a_word(rest) && !is_list_item) {
    if (!has_failed || verdict_->evidence.empty())
      verdict_ = {Outcome::fail, excerpt(evidence, max_evidence_bytes)};
  } else if (word == "pass" && ends_a_word(rest) && !hedges(evidence)) {
    if (!has_failed && !is_indented_code && !is_list_item && says_something(evidence)) {
      verdict_ = {Outcome::pass, excerpt(evidence, max_evidence_bytes)};
    }
  } else if (word == "fail" || (announces && !line.empty())) {
    in_doubt_ = true;  // It meant to give a verdict, and that was no PASS.
  }
}

std::optional<Verdict> VerdictReader::verdict() const {
  return in_doubt_ && verdict_ && verdict_->outcome == Outcome::pass ? std::nullopt : verdict_;
}

std::optional<Verdict> parse_verdict(std::string_view reply) {
  VerdictReader reader;
  while (!reply.empty()) reader.read_line(take_until(reply, '\n'));
  return reader.verdict();
}

}  // namespace tgrun
