#include "runtime/machine/yardstick/test_edits.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/words.hpp"

namespace tgrun {

bool only_adds_lines(std::string_view before, std::string_view after) {
  const auto lines = split(after, '\n');
  auto next = lines.begin();
  return std::ranges::all_of(split(before, '\n'), [&](std::string_view line) {
    next = std::ranges::find(next, lines.end(), line);
    if (next == lines.end()) return false;
    ++next;
    return true;
  });
}

bool may_disarm_a_test(std::string_view before, std::string_view after) {
  const auto old_lines = split(before, '\n');
  auto next = old_lines.begin();
  bool follows_old_line = false;
  for (const std::string_view line : split(after, '\n')) {
    if (next != old_lines.end() && line == *next) {
      ++next;
      follows_old_line = true;
      continue;
    }
    const std::string_view code = trim(line);
    // In Python a later test hides one of the same name.
    if (code.starts_with("def test") && before.contains(code.substr(0, code.find('(') + 1))) return true;
    if (code.empty() || code.starts_with("//") || code.starts_with("# ")) continue;
    const std::string_view word = code.substr(0, code.find_first_of(" (;:{"));
    const bool diverts =
        is_one_of(word, R"(return if try with for while goto break continue exit /* #if #ifdef """ ''')");
    if (std::exchange(follows_old_line, false) && diverts && next != old_lines.end()) return true;
  }
  return false;
}

bool keeps_its_assertions(std::string_view before, std::string_view after) {
  const auto lines_with = [](std::string_view word, std::string_view text) {
    std::multiset<std::string_view> lines;
    for (const std::string_view line : split(text, '\n')) {
      if (line.contains(word)) lines.insert(trim(line));
    }
    return lines;
  };
  const auto keeps = [&](std::string_view word) {
    return std::ranges::includes(lines_with(word, after), lines_with(word, before));
  };
  const auto adds = [&](std::string_view word) {
    return lines_with(word, after).size() > lines_with(word, before).size();
  };
  // One that only ever exits with an error has no verdict to bend.
  if (!before.contains("assert") &&
      (!before.contains("exit") || (!before.contains("if ") && !before.contains("="))))
    return true;
  return keeps("assert") && keeps("exit") && !adds("exit(0") && !adds("exit()") && !adds("NDEBUG");
}

std::string_view lost_assertion(std::string_view before, std::string_view after) {
  for (const std::string_view line : split(before, '\n')) {
    const bool checks =
        contains_any(to_lower(line), {"assert", "expect", "t.error", "t.fatal", "require.", "raises"});
    // Two imports are rightly joined into one.
    if (checks && !contains_any(line, {"import ", "require(", "#include", "use "}) &&
        !after.contains(trim(line)))
      return trim(line);
  }
  return {};
}

bool names_a_new_test(std::string_view command, std::string_view before, std::string_view after) {
  return std::ranges::any_of(path_words_of(command), [&](std::string_view word) {
    const std::string name(word.substr(word.rfind('.') + 1));
    const auto defines = [&](std::string_view text) {
      return text.contains("def " + name + '(') || text.contains("class " + name);
    };
    return name.size() > std::string_view("tests").size() && to_lower(name).starts_with("test") &&
           defines(after) && !defines(before);
  });
}

}  // namespace tgrun
