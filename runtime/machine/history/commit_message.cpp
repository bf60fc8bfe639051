#include "runtime/machine/history/commit_message.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/code_fence.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/redactor.hpp"
#include "runtime/base/text/words.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/reach/variables.hpp"
#include "runtime/machine/workspace/credentials.hpp"

namespace tgrun {
namespace {

/// How many bytes at the start of `text` steer a terminal, or hide or reorder what a reader sees.
std::size_t control_bytes(std::string_view text) {
  const auto is_between = [&](std::string_view first, std::string_view last) {
    return text.substr(0, first.size()) >= first && text.substr(0, last.size()) <= last;
  };
  if (text.starts_with("\x1B["))
    return std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1;
  if (static_cast<unsigned char>(text.front()) < ' ' || text.front() == '\x7F') return 1;
  if (is_between("\xC2\x80", "\xC2\x9F")) return 2;
  const bool is_hidden = text.starts_with(byte_order_mark) || text.starts_with("\xE2\x80\x8B") ||
                         is_between("\xE2\x80\xA8", "\xE2\x80\xAF") ||
                         is_between("\xE2\x81\xA0", "\xE2\x81\xAF");
  return is_hidden ? 3 : 0;
}

std::string without_controls(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::size_t skipped = text.front() == '\n' ? 0 : control_bytes(text);
    if (skipped == 0) plain += text.front();
    if (text.front() == '\t') plain += ' ';
    text.remove_prefix(std::max<std::size_t>(skipped, 1));
  }
  return plain;
}

std::string without_ci_marks(std::string text) {
  const std::string lower = to_lower(text);
  for (const std::string_view mark :
       {"[skip ci]", "[ci skip]", "[no ci]", "[skip actions]", "[actions skip]"}) {
    for (auto at = lower.find(mark); at != std::string::npos; at = lower.find(mark, at + 1)) {
      text[at] = '(';
      text[at + mark.size() - 1] = ')';
    }
  }
  return text;
}

/// A forge closes an issue that a merged commit names after such a word.
std::string without_closing_words(std::string text) {
  for (auto mark = text.find('#'); mark != std::string::npos; mark = text.find('#', mark + 1)) {
    if (mark + 1 == text.size() || !is_digit(text[mark + 1])) continue;
    const std::size_t start = text.find_last_of(" \n:", mark) + 1;
    const auto before =
        words_of(std::string_view(text).substr(0, start).substr(start - std::min<std::size_t>(start, 40)));
    const auto is_no_noun = [](const std::string& word) { return !is_one_of(word, "issue issues"); };
    const auto verb = std::ranges::find_if(before.rbegin(), before.rend(), is_no_noun);
    const auto closes = [&](std::string_view stem) { return verb->starts_with(stem); };
    if (verb == before.rend() ||
        std::ranges::none_of(std::array{"clos", "fix", "resolv", "implement"}, closes))
      continue;
    constexpr std::string_view filler = "what is in ";
    text.insert(start, filler);
    mark += filler.size();
  }
  return text;
}

/// `git am` ends a message at a rule, and an editor's git at the scissors.
bool ends_a_message(std::string_view line) {
  return line.starts_with("---") || line.starts_with("diff -") || line.starts_with("Index: ") ||
         line.contains("- >8 -");
}

std::string wrapped(std::string_view line) {
  const std::string_view indent = line.starts_with("- ") || line.starts_with("* ") ? "  " : "";
  std::string text;
  for (std::size_t room = commit_line_bytes; line.size() > room; room = commit_line_bytes - indent.size()) {
    auto at = line.rfind(' ', room);
    if (at == std::string_view::npos) at = line.find(' ');
    const auto would_act = [](std::string_view rest) {
      return is_trailer(rest) || ends_a_message(rest) || rest.starts_with('#');
    };
    while (at != std::string_view::npos && would_act(trim_start(line.substr(at))))
      at = line.find(' ', at + 1);
    if (at == std::string_view::npos) break;
    text += fmt::format("{}\n{}", trim(line.substr(0, at)), indent);
    line = trim_start(line.substr(at));
  }
  return text.append(line);
}

}  // namespace

CommitMessage CommitMessage::parse(std::string_view text) {
  text = trim(text);
  const std::string_view subject = trim(take_until(text, '\n'));
  return {std::string(subject), std::string(trim(text, "\n"))};
}

std::string CommitMessage::with_trailers(std::string_view trailers) const {
  return fmt::format("{}\n\n{}{}{}", subject, body, body.empty() ? "" : "\n\n", trim(trailers));
}

std::string harmless_text(std::string_view text, std::vector<std::string> secrets) {
  const std::string plain = without_controls(repair_utf8(text));
  std::erase_if(secrets, is_guessable);
  for (const PrivateKey& key : private_keys_in(plain)) secrets.emplace_back(key.body);
  std::string concealed = without_logins(Redactor(std::move(secrets)).whole(plain));
  if (const std::string home = own_variable("HOME").value_or(""); home.size() > 1)
    concealed = replace_all(concealed, home + '/', "~/");
  return without_closing_words(without_ci_marks(std::move(concealed)));
}

bool is_trailer(std::string_view line) {
  if (!line.contains(':')) return false;
  const std::string_view written = trim(take_until(line, ':'));
  const std::string key = to_lower(written);
  if (key.empty() || !std::ranges::all_of(key, [](char c) { return is_alnum(c) || c == '-'; })) return false;
  // In lower case, a word with a hyphen may as well be the area of a subject.
  return key.starts_with("tgrun-") || key.ends_with("-by") ||
         (key.contains('-') && key.front() != written.front()) ||
         is_one_of(key, "cc change-id skip-checks release-as");
}

std::string as_commit_body(std::string_view text) {
  constexpr std::size_t max_bytes = 8000;
  std::string body;
  CodeFence fence;
  for (const std::string_view line : split(text, '\n')) {
    std::string_view words = trim(line);
    if (fence.toggles(words)) continue;
    if (!fence.open() && trim_start(words, "#").starts_with(' ')) words = trim_start(words, "# ");
    if (is_trailer(words) || ends_a_message(words)) continue;
    if (body.size() + line.size() > max_bytes) break;
    if (words.empty()) {
      if (!body.ends_with("\n\n")) body += '\n';
    } else if (fence.open() || line.starts_with(' ')) {
      body +=
          fmt::format("{}{}\n", fence.open() ? "    " : "", line.substr(0, line.find_last_not_of(' ') + 1));
    } else {
      body += wrapped(words) + '\n';
    }
  }
  return std::string(trim(body, "\n"));
}

}  // namespace tgrun
