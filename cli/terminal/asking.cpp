#include "cli/terminal/asking.hpp"

#include <termios.h>
#include <unistd.h>

#include "cli/terminal/console.hpp"
#include "runtime/base/io/lines.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun::cli {

std::string ask_person(std::string_view prompt) {
  constexpr std::size_t max_bytes = 10'000;
  if (::isatty(STDIN_FILENO) != 1 || ::isatty(STDERR_FILENO) != 1) return {};
  ::tcflush(STDIN_FILENO, TCIFLUSH);  // What was typed before the question was there is no answer.
  print_note(prompt);
  std::string typed;
  std::ignore = read_lines("-", max_bytes, [&](const Line& line) {
    typed = trim(line.text);
    return false;
  });
  return typed;
}

}  // namespace tgrun::cli
