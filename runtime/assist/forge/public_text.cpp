#include "runtime/assist/forge/public_text.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/attempt/steps/step_environment.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/redactor.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/reach/variables.hpp"
#include "runtime/machine/workspace/credentials.hpp"

namespace tgrun {

namespace {

std::string code_span(const std::string& line) {
  std::string marks = "`";
  while (line.contains(marks)) marks += '`';
  return fmt::format("{0}{2}{1}{2}{0}", marks, line, marks.size() > 1 || line.empty() ? " " : "");
}

/// `/root` is not in `/rootfs`, nor in `src/root`.
std::string with_folder_replaced(std::string_view text, std::string_view folder, std::string_view name) {
  const auto is_of_a_name = [&](std::size_t at) {
    return at < text.size() && (is_alnum(text[at]) || text[at] == '_' || text[at] == '-');
  };
  std::string replaced;
  for (auto at = text.find(folder); at != std::string_view::npos; at = text.find(folder)) {
    const bool follows_option = at > 1 && text[at - 2] == '-';  // As in -I/usr.
    const bool is_whole =
        (at == 0 || follows_option || !is_of_a_name(at - 1)) && !is_of_a_name(at + folder.size());
    replaced.append(text.substr(0, at)).append(is_whole ? name : folder);
    text.remove_prefix(at + folder.size());
  }
  return replaced.append(text);
}

}  // namespace

PublicText::PublicText(const RunState& state, const RunFolder& folder)
    : secrets_(secret_values(*state.plan)),
      folders_{{folder.store(), "$TGRUN_HOME"},
               {state.origin.workdir, "."},
               {own_variable("HOME").value_or(""), "~"}} {
  for (const std::string& holdout : state.plan->holdouts) folders_.emplace_back(holdout, "…");
  folders_.emplace_back(state.origin.directory, "…");
  folders_.emplace_back(Path(state.origin.plan_file).parent_path(), "…");
  std::erase_if(folders_, [](const auto& one) { return one.first.size() <= 1; });
  std::ranges::stable_sort(folders_, std::ranges::greater(),
                           [](const auto& one) { return one.first.size(); });
  // A person may have pasted one into an answer, though the plan knows nothing of it.
  for (const Variable& variable : Environment().inherited()) {
    if (names_a_credential(variable.name) && !is_guessable(variable.value))
      secrets_.push_back(variable.value);
  }
}

std::string PublicText::concealed(std::string_view text) const {
  std::string plain = without_logins(Redactor(secrets_).whole(without_controls(text)));
  for (const auto& [folder, name] : folders_) plain = with_folder_replaced(plain, folder, name);
  return plain;
}

std::string PublicText::code(std::string_view text) const {
  constexpr std::size_t max_bytes = 600;
  return code_span(headline(concealed(text), max_bytes));
}

std::string PublicText::quote(std::string_view text, std::size_t max_bytes) const {
  const std::string whole = concealed(trim(text));
  std::string quoted;
  for (const std::string_view line : split(whole, '\n')) {
    const std::string next =
        trim(line).empty() ? ">\n" : fmt::format("> {}  \n", code_span(headline(line, max_bytes / 4)));
    if (quoted.size() + next.size() > max_bytes) return quoted + "> …\n";
    quoted += next;
  }
  return quoted;
}

std::string PublicText::title(std::string_view text) const {
  return inert_title(concealed(text));
}

std::string without_controls(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (consume(text, "\x1b[")) {
      const auto* end = std::ranges::find_if(text, [](char c) { return c >= '@' || c == '\n'; });
      text = end == text.end() ? "" : std::string_view(end + 1, text.end());
      continue;
    }
    const char c = text.front();
    text.remove_prefix(1);
    if (c == '\r' && !text.starts_with('\n')) plain += '\n';
    if (c == '\n' || c == '\t' || (static_cast<unsigned char>(c) >= ' ' && c != '\x7f')) plain += c;
  }
  return repair_utf8(plain);
}

std::string inert_title(std::string_view text) {
  constexpr std::size_t max_bytes = 100;  // With the marks, it stays below the forges' 255 characters.
  const std::string line = replace_all(headline(without_controls(text), max_bytes), "`", "");
  std::vector<std::string> words;
  for (const std::string_view word : split(line, ' ')) {
    const bool is_live = contains_any(to_lower(word), {"@", "#", "://", "gh-"}) || word.starts_with('!');
    words.push_back(is_live ? fmt::format("`{}`", word) : std::string(word));
  }
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace tgrun
