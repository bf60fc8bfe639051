#include "runtime/attempt/prompts/verdict.hpp"

#include "runtime/base/text/excerpt.hpp"

namespace tgrun {
namespace {

constexpr std::string_view verdict_word = "verdict";
constexpr std::string_view emphasis = "*_`";

Verdict verdict_of(Outcome outcome, std::string_view evidence) {
  constexpr std::size_t max_evidence_bytes = 2000;
  return {outcome, excerpt(evidence, max_evidence_bytes)};
}

/// Removes `word`, in any letter case, if the text starts with it as a whole word.
bool consume_word(std::string_view& text, std::string_view word) {
  if (to_lower(text.substr(0, word.size())) != word) return false;
  const std::string_view rest = trim_start(text.substr(word.size()), "_");
  if (!rest.empty() && is_alnum(rest.front())) return false;
  text.remove_prefix(word.size());
  return true;
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return consume_word(text, word); });
}

std::string_view from_first_word(std::string_view text) {
  return {std::ranges::find_if(text, is_alnum), text.end()};
}

bool consume_separator(std::string_view& text) {
  return std::ranges::any_of(std::array{":", ",", ".", ";", "-", "=", "—", "–", "\u00A0", "："},
                             [&](const char* sign) { return consume(text, sign); });
}

/// What follows PASS or FAIL, without the one dash or colon between. `./run` and `--help` stay whole.
std::string_view evidence_in(std::string_view rest) {
  rest = trim_start(trim_start(rest, emphasis), " \t");
  while (consume_separator(rest)) rest = trim_start(rest, "*_");
  rest = trim(rest, " \t");
  return rest.ends_with("**") ? trim(rest, " *") : rest;
}

/// `PASS:` and `PASS—` end the word; `PASS/FAIL`, `PASS?` and `PASS-ish` are other words.
bool ends_a_word(std::string_view rest) {
  rest = trim_start(rest, emphasis);
  if (rest.starts_with('-')) return rest.size() == 1 || !is_alnum(rest[1]);
  return rest.empty() || rest.starts_with('(') || trim_start(rest) != rest || consume_separator(rest);
}

bool says_something(std::string_view evidence) {
  // 0xC3 to 0xE1 and 0xE3 to 0xED open the letters of other scripts, but not dashes, symbols or emoji.
  return std::ranges::any_of(evidence, [](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return is_alnum(c) || (byte >= 0xC3 && byte <= 0xED && byte != 0xE2);
  });
}

/// "if the tests are green" is a condition, and "if x is empty, it throws" an observation.
bool is_a_bare_condition(std::string_view evidence) {
  const std::string text = to_lower(evidence);
  const std::string first = text.substr(0, text.find(' '));
  if (first != "if" && first != "unless" && first != "assuming" && first != "provided") return false;
  const std::size_t end = std::min(text.find(", "), text.find(" then "));
  return end == std::string::npos || starts_with_any(from_first_word(std::string_view(text).substr(end)),
                                                     {"which", "but", "though", "otherwise"});
}

/// In "it prints `VERDICT: FAIL`", what comes before has words, and opens a quote that it does not close.
bool opens_a_quote(std::string_view before) {
  const bool is_curly = before.contains("“") && !before.substr(before.rfind("“")).contains("”");
  const bool is_open = std::ranges::count(before, '`') % 2 == 1 || std::ranges::count(before, '"') % 2 == 1;
  return (is_open || is_curly) && !from_first_word(before).empty();
}

/// "FAIL — it is red", or "Correction: FAIL".
bool says_a_bare_fail(std::string_view text) {
  const std::size_t at = text.find("FAIL");
  if (at == std::string_view::npos || opens_a_quote(text.substr(0, at))) return false;
  const std::string_view before = trim(text.substr(0, at), " \t*_`");
  std::string_view rest = text.substr(at);
  return consume_word(rest, "fail") && (before.empty() || !is_alnum(before.back()));
}

/// Whether what follows PASS takes it back: `PASS or FAIL`, `pass is not warranted`, or a form left unfilled.
bool hedges(std::string_view rest) {
  const std::string_view evidence = evidence_in(rest);
  std::string_view other = trim_start(evidence, "/| ");
  if (consume_word(other, "or")) other = from_first_word(other);
  const bool names_both = says_a_bare_fail(other) || to_lower(other) == "fail";
  const bool runs_on = evidence == trim(rest, " \t*_`") &&
                       starts_with_any(evidence, {"or", "is", "would", "cannot", "if", "only", "unless",
                                                  "(partial", "(partially", "(conditional", "(tentative"});
  const bool is_placeholder = evidence.starts_with('<') && evidence.find('>') + 1 == evidence.size();
  return names_both || runs_on || is_placeholder || is_a_bare_condition(evidence) ||
         starts_with_any(evidence, {"is not", "would be", "cannot be", "cannot verify", "cannot confirm",
                                    "cannot tell", "and then the evidence"});
}

struct Fail {
  std::string_view evidence;
  bool is_only_mentioned = false;  ///< Between quotes, or as an ordinary word.
};

/// FAIL, at the start of the text or after the words of "my verdict is now FAIL".
std::optional<Fail> read_fail(std::string_view text) {
  const auto consume_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return consume_word(text, word); });
  };
  do {
    text = from_first_word(text);
  } while (consume_any({"a", "be", "becomes", "changes", "corrected", "final", "has", "is", "must", "now",
                        "of", "remains", "revised", "should", "still", "therefore", "to", "updated"}));
  const bool is_loud = text.starts_with("FAIL");
  if (!consume_any({"fail", "failed"})) return std::nullopt;
  const bool runs_on = text.size() > 1 && (text[0] == ' ' || text[0] == '-') && is_alnum(text[1]);
  return Fail{evidence_in(text), text.starts_with('?') || (runs_on && !is_loud)};
}

std::optional<Fail> find_fail(std::string_view line) {
  constexpr std::size_t max_reach_bytes = 2000;  // For the quotes, so that a long line takes linear time.
  const std::string lower = to_lower(line);
  std::optional<Fail> fail;
  for (auto at = lower.find(verdict_word); at != std::string::npos; at = lower.find(verdict_word, at + 1)) {
    const std::string_view before = line.substr(0, at).substr(at - std::min(at, max_reach_bytes));
    const std::string_view word_start = before.substr(0, before.find_last_not_of('_') + 1);
    std::string_view rest = line.substr(at);
    if ((!word_start.empty() && is_alnum(word_start.back())) || !consume_word(rest, verdict_word)) continue;
    // Not in "Here is my verdict. Failed tests are gone."
    const auto found = rest.starts_with(". ") ? std::nullopt : read_fail(rest);
    if (!found) continue;
    const bool is_a_key = rest.starts_with('"') || rest.starts_with('`');
    const bool is_announced =
        from_first_word(before).empty() || starts_with_any(from_first_word(before), {"final", "my"});
    fail = Fail{found->evidence,
                !is_announced && (found->is_only_mentioned || (!is_a_key && opens_a_quote(before)))};
    if (!fail->is_only_mentioned) break;
  }
  return fail;
}

/// Whether a PASS may follow these words. After others, such as "I would say", it is only talked about.
bool may_precede_a_pass(std::string_view before) {
  before = trim(before, " \t*_`");
  return before.empty() || before == "✅" || to_lower(before) == "final" || before.ends_with('.');
}

void keep_first_with_evidence(std::optional<Verdict>& fail, std::string_view evidence) {
  if (!fail || fail->evidence.empty()) fail = verdict_of(Outcome::fail, evidence);
}

}  // namespace

void VerdictReader::read_text(std::string_view text) {
  while (!text.empty()) read_line(take_until(text, '\n'));
}

void VerdictReader::read_line(std::string_view line) {
  while (!line.empty()) read_piece(take_until(line, '\r'));
}

void VerdictReader::read_piece(std::string_view line) {
  consume(line, byte_order_mark);
  const std::string_view text = trim(line);
  if (text.empty() || text.starts_with('>')) return;
  const bool is_fence = fence_.toggles(text);

  auto fail = find_fail(text);
  const std::string bare = to_lower(trim(text, "#*_`: \t"));
  if (std::exchange(follows_heading_, bare.ends_with(verdict_word)) && !fail) fail = read_fail(text);
  // The field of a structured verdict, written out as text.
  if (std::string_view rest = from_first_word(text); !fail && consume_word(rest, "outcome"))
    fail = read_fail(rest);
  if (fail && !fail->is_only_mentioned) {
    keep_first_with_evidence(fence_.open() ? fenced_fail_ : fail_, fail->evidence);
  } else if (!is_fence && !fence_.open()) {
    in_doubt_ |= pass_ && (fail || says_a_bare_fail(text));  // It may have thought better of it.
    read_possible_pass(line);
  }
}

void VerdictReader::read_possible_pass(std::string_view line) {
  const bool is_indented_code = line.starts_with("    ") || line.starts_with('\t');
  line = trim(line);
  const bool is_list_item = consume(line, "- ") || consume(line, "* ") || is_digit(line.front());
  line = trim_start(trim_start(line, "# \t"), emphasis);
  const std::size_t at = to_lower(line).find(verdict_word);
  if (at == std::string::npos) return;
  const bool leads = may_precede_a_pass(line.substr(0, at)) && !opens_a_quote(line.substr(0, at));
  line.remove_prefix(at);
  if (!consume_word(line, verdict_word) || !ends_a_word(line)) return;
  const bool announces = trim_start(line, "*_ ").starts_with(':') && (leads || pass_);

  line = evidence_in(line);
  consume(line, "✅");
  line = trim_start(line, " *_`");
  const bool says_more = !line.empty();
  if (!consume_word(line, "pass") || !ends_a_word(line) || hedges(line)) {
    in_doubt_ |= announces && says_more;  // It meant to give a verdict, and that was no PASS.
  } else if (leads && !is_indented_code && !is_list_item && says_something(evidence_in(line))) {
    pass_ = verdict_of(Outcome::pass, evidence_in(line));
  }
}

void VerdictReader::take(const Verdict& structured) {
  const std::string_view evidence = trim(structured.evidence);
  if (structured.outcome == Outcome::fail) {
    fail_ = verdict_of(Outcome::fail, evidence);
    return;
  }
  read_text(evidence);
  if (says_something(evidence)) pass_ = verdict_of(Outcome::pass, evidence);
}

std::optional<Verdict> VerdictReader::verdict() const {
  if (fail_) return fail_;
  if (fenced_fail_ && fence_.open()) return fenced_fail_;
  return in_doubt_ ? std::nullopt : pass_;
}

std::optional<Verdict> parse_verdict(std::string_view reply) {
  VerdictReader reader;
  reader.read_text(reply);
  return reader.verdict();
}

}  // namespace tgrun
