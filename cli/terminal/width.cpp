#include "cli/terminal/width.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>

#include <utf8.h>

namespace tgrun::cli {
namespace {

/// By Unicode's rules, whatever locale the program was started in.
std::size_t columns_of(char32_t c) {
  static const locale_t unicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = ::uselocale(unicode);
  const int columns = ::wcwidth(static_cast<wchar_t>(c));
  ::uselocale(before);
  return columns < 0 ? 1 : static_cast<std::size_t>(columns);
}

}  // namespace

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  for (const char32_t c : utf8::utf8to32(text)) width += columns_of(c);
  return width;
}

std::string clipped(std::string_view text, std::size_t columns) {
  const bool fits = width_of(text) <= columns;
  std::u32string kept;
  std::size_t width = fits ? 0 : 1;
  for (const char32_t c : utf8::utf8to32(text)) {
    width += columns_of(c);
    if (width > columns) break;
    kept += c < U' ' ? U' ' : c;
  }
  return utf8::utf32to8(kept) + (fits || columns == 0 ? "" : "…");
}

std::string padded(std::string text, std::size_t columns) {
  text.append(columns - std::min(columns, width_of(text)), ' ');
  return text;
}

}  // namespace tgrun::cli
