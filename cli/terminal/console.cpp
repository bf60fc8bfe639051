#include "cli/terminal/console.hpp"

#include <cstdio>
#include <tuple>

#include <fmt/core.h>
#include <unistd.h>
#include <utf8.h>

#include "runtime/text/ascii.hpp"
#include "runtime/text/excerpt.hpp"

namespace tgrun::cli {
namespace {

void write(std::FILE* stream, std::string_view bytes) {
  // Failures stay in the stream's error flag.
  std::ignore = std::fwrite(bytes.data(), 1, bytes.size(), stream);
  std::ignore = std::fflush(stream);
}

bool drop_colour_code(std::string_view& text) {
  std::string_view rest = text;
  if (!consume(rest, "\x1B[")) return false;
  rest = trim_start(rest, "0123456789;");
  if (!consume(rest, "m") && !consume(rest, "K")) return false;
  text = rest;
  return true;
}

bool drives_the_terminal(char32_t c) {
  const bool reorders_text = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return (c < U' ' && c != U'\n' && c != U'\t') || (c >= 0x7F && c < 0xA0) || reorders_text;
}

}  // namespace

std::string printable(std::string_view text) {
  const std::string valid = repair_utf8(text);
  std::string shown;
  for (std::string_view rest = valid; !rest.empty();) {
    if (drop_colour_code(rest)) continue;
    if (rest.starts_with("\r\n")) rest.remove_prefix(1);
    const auto* end = rest.begin();
    const std::uint32_t c = utf8::unchecked::next(end);
    shown += drives_the_terminal(c) ? fmt::format("\\x{:02x}", c) : std::string(rest.begin(), end);
    rest = {end, rest.end()};
  }
  return shown;
}

void print_result(std::string_view text) {
  write(stdout, printable(text));
}

void print_note(std::string_view text) {
  write(stderr, printable(text));
}

void print_data(std::string_view bytes) {
  static const bool is_terminal = ::isatty(STDOUT_FILENO) == 1;
  is_terminal ? print_result(bytes) : write(stdout, bytes);
}

bool output_is_whole() {
  return std::ferror(stdout) == 0;
}

std::string indented(std::string_view text, std::string_view prefix) {
  std::string lines;
  for (const std::string_view line : split(text, '\n')) lines.append(prefix).append(line).push_back('\n');
  return lines;
}

}  // namespace tgrun::cli
