#include "runtime/core/plan/yaml_source.hpp"

#include <algorithm>
#include <utility>

#include <utf8.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/plan/limits.hpp"

namespace tgrun {
namespace {

constexpr auto npos = std::string_view::npos;

/// yaml-cpp ends a scalar in a flow collection at any `?`, as in `{run: echo $?}`. So it is given this byte,
/// which UTF-8 never has, for each that does not introduce a key.
constexpr char masked_question_mark = '\xF8';

bool introduces_key(std::string_view before, std::string_view after) {
  if (!after.empty() && !whitespace.contains(after.front())) return false;
  const auto last = before.find_last_not_of(' ');
  return last == npos || std::string_view("\n[{,").contains(before[last]) || before.ends_with("- ") ||
         before.ends_with(": ");
}

/// It ends in a byte that is not UTF-8 where the input is damaged.
std::string from_utf16(std::string_view bytes, bool is_big_endian) {
  std::u16string units;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    const auto high = static_cast<unsigned char>(bytes[is_big_endian ? 0 : 1]);
    const auto low = static_cast<unsigned char>(bytes[is_big_endian ? 1 : 0]);
    units += static_cast<char16_t>(high << 8U | low);
  }
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    return text + '\xFF';
  }
  return bytes.empty() ? text : text + '\xFF';
}

}  // namespace

std::optional<std::string> YamlSource::decode(std::string_view bytes, Diagnostics& diagnostics) {
  std::string converted;
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    bytes = converted = from_utf16(bytes, bytes.starts_with('\xFE'));
  while (consume(bytes, byte_order_mark)) {
  }
  std::string text;
  const auto* valid_end = utf8::find_invalid(bytes.begin(), bytes.end());
  std::string problem = valid_end == bytes.end() ? "" : "invalid UTF-8";
  for (const auto* next = bytes.begin(); next != valid_end;) {
    const auto* start = next;
    const char32_t c = utf8::unchecked::next(next);
    const std::string_view rest(next, valid_end);
    if (!is_printable_in_yaml(c)) {
      problem = "control characters are not allowed";
      break;
    }
    if (c == '?' && !introduces_key(text, rest)) {
      text += masked_question_mark;
    } else if (c != '\r') {
      text.append(start, next);
    } else if (!rest.starts_with('\n')) {
      text += '\n';
    }
  }
  // yaml-cpp would fold a last line of spaces into a block scalar.
  if (const auto last = text.find_last_not_of(' '); problem.empty() && last != npos && text[last] == '\n')
    text.resize(last + 1);
  if (problem.empty()) return text;
  diagnostics.error(LocationFinder(text).at(text.size()),
                    "not valid text: " + problem + ". Save the file as UTF-8.");
  return std::nullopt;
}

std::string YamlSource::restore(std::string_view value, std::ptrdiff_t last_line_feeds) {
  std::string text;
  for (const auto* next = value.begin(); next != value.end();) {
    const auto* invalid = utf8::find_invalid(next, value.end());
    text.append(next, invalid);
    if (invalid == value.end()) break;
    // Beside the mask, these are the escapes \N and \_, which yaml-cpp gives in Latin-1.
    utf8::append(*invalid == masked_question_mark ? U'?' : static_cast<unsigned char>(*invalid),
                 std::back_inserter(text));
    next = invalid + 1;
  }
  const auto missing =
      last_line_feeds - (std::ssize(text) - static_cast<std::ptrdiff_t>(text.find_last_not_of('\n') + 1));
  if (missing > 0) text.append(static_cast<std::size_t>(missing), '\n');
  return text;
}

std::size_t YamlSource::skip_properties(std::size_t offset) const {
  while (offset < text_.size() && std::string_view("&!#").contains(text_[offset]))
    offset = text_.find_first_not_of(whitespace,
                                     text_.find_first_of(text_[offset] == '#' ? "\n" : whitespace, offset));
  return std::min(offset, text_.size());
}

std::size_t YamlSource::end_of_previous(std::size_t offset) const {
  for (std::string_view before = text().substr(0, offset);;) {
    const std::size_t end = before.find_last_not_of(whitespace) + 1;
    if (before.size() < text_.size() && !before.substr(end).contains('\n')) return end;
    before = before.substr(0, end);
    const std::size_t line = before.rfind('\n') + 1;
    const std::size_t comment = before.substr(line).starts_with('#') ? line : before.find(" #", line);
    if (comment == npos) return end;
    before = before.substr(0, comment);
  }
}

std::string_view YamlSource::quoted_at(std::size_t offset) const {
  const std::string_view rest = text().substr(offset);
  for (std::size_t i = 1; i < rest.size(); ++i) {
    if (rest.substr(i).starts_with(rest.front() == '"' ? "\\" : "''")) {
      ++i;
    } else if (rest[i] == rest.front()) {
      return rest.substr(0, i + 1);
    }
  }
  return {};
}

std::string_view YamlSource::block_at(std::size_t offset, std::size_t indent) const {
  std::string_view rest = text().substr(offset);
  do {
    take_until(rest, '\n');
  } while (!rest.empty() && rest.substr(0, rest.find('\n')).find_first_not_of(' ') > indent);
  return text().substr(offset, text_.size() - offset - rest.size());
}

bool YamlSource::is_indented_by_tab(std::size_t offset) const {
  const std::string_view before = text().substr(0, offset);
  const std::size_t start = before.find_last_not_of(" \t") + 1;
  return (start == 0 || before[start - 1] == '\n') && before.substr(start).contains('\t');
}

YamlSource::int_type YamlSource::underflow() {
  constexpr std::size_t chunk_bytes = 2048;
  const std::string_view chunk = text().substr(read_, chunk_bytes);
  if (chunk.empty()) return traits_type::eof();
  is_cut_short_ |= punctuation_ > limits::yaml_punctuation;
  if (is_cut_short_) return traits_type::eof();
  for (const char c : chunk) punctuation_ += std::string_view("[{,:?&*!#'\"").contains(c) ? 1U : 0U;
  char* start = text_.data() + std::exchange(read_, read_ + chunk.size());
  setg(start, start, start + chunk.size());
  return traits_type::to_int_type(*start);
}

}  // namespace tgrun
