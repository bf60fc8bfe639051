#include "runtime/base/text/words.hpp"

#include <algorithm>
#include <iterator>

#include <utf8.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {
namespace {

/// Zero for what is no part of a word.
char32_t folded(char32_t c) {
  constexpr std::u32string_view plain = U"aaaaaaæceeeeiiiiðnooooo ouuuuyþßaaaaaaæceeeeiiiiðnooooo ouuuuyþy";
  if (c < 0x80)
    return is_alnum(static_cast<char>(c)) ? static_cast<char32_t>(to_lower(static_cast<char>(c))) : 0;
  if (c >= 0xC0 && c <= 0xFF) return plain[c - 0xC0] == U' ' ? 0 : plain[c - 0xC0];
  const bool is_punctuation = c < 0xC0 || (c >= 0x2000 && c <= 0x303F) || c >= 0xFE00;
  return is_punctuation ? 0 : c;
}

}  // namespace

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words(1);
  for (const char32_t c : utf8::utf8to32(repair_utf8(text))) {
    if (c >= 0x300 && c <= 0x36F) continue;  // An accent that was typed apart.
    if (const char32_t letter = folded(c); letter != 0) {
      utf8::append(letter, std::back_inserter(words.back()));
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

std::vector<std::string_view> path_words_of(std::string_view text) {
  constexpr std::string_view separators = " \t\r\n\"'`(){}<>,;:=|&";
  std::vector<std::string_view> words;
  for (text = trim_start(text, separators); !text.empty(); text = trim_start(text, separators)) {
    std::string_view word = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(word.size());
    word = word.substr(0, word.find_last_not_of(".!?*]") + 1);
    word = trim_start(word, "@[");
    consume(word, "./");
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

std::string shell_word(std::string_view word) {
  const auto is_plain = [](char c) { return is_alnum(c) || std::string_view("_-./:@%+,").contains(c); };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + '\'';
}

bool is_variable_name(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) &&
         std::ranges::all_of(name, [](char c) { return is_alnum(c) || c == '_'; });
}

}  // namespace tgrun
