#include "cli/terminal/console.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <system_error>
#include <tuple>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8.h>

#include "cli/terminal/width.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/process/environment.hpp"

namespace tgrun::cli {
namespace {

/// The errno of the first write to standard output that failed.
std::atomic<int> output_error = 0;

void write(std::FILE* stream, std::string_view bytes) {
  const bool is_written =
      std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() && std::fflush(stream) == 0;
  if (int none = 0; !is_written && stream == stdout) output_error.compare_exchange_strong(none, errno);
}

/// The cursor rests at the footer's first column and line. A terminal that is resized wraps those lines anew,
/// but keeps the cursor with its text, so wiping from there on is right at any width.
class Footer {
 public:
  /// From here on, a signal that hands the terminal back to the shell wipes the footer first.
  static void heed_signals() {
    for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGTSTP}) {
      if (std::signal(signal, wipe_and_yield) == SIG_IGN) std::ignore = std::signal(signal, SIG_IGN);
    }
  }
  void print_above(std::FILE* stream, std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    if (!drawing_.empty()) write(stderr, wipe);
    write(stream, bytes);
    write(stderr, drawing_);
  }

  void show(const std::vector<std::string>& lines) {
    std::string drawing;
    // Wrapping is off meanwhile, in case the terminal takes a character for wider than we do.
    for (const std::string& line : lines)
      drawing += fmt::format("{}\x1B[K{}", drawing.empty() ? "\x1B[?7l\r" : "\r\n", line);
    if (!lines.empty()) drawing += fmt::format("\r\n\x1B[J\x1B[{}A\x1B[?7h", lines.size());
    const std::scoped_lock lock(mutex_);
    if (drawing != drawing_) write(stderr, drawing.empty() ? wipe : drawing);
    drawing_ = std::move(drawing);
  }

 private:
  /// From the second column, since tmux keeps in its history what is wiped from the screen's very corner.
  static constexpr std::string_view wipe = "\r \x1B[J\r";

  static void wipe_and_yield(int signal) {
    std::ignore = ::write(STDERR_FILENO, wipe.data(), wipe.size());
    if (signal != SIGTSTP) std::ignore = std::signal(signal, SIG_DFL);
    std::ignore = std::raise(signal == SIGTSTP ? SIGSTOP : signal);
  }

  std::mutex mutex_;
  std::string drawing_;
};

Footer& footer() {
  static Footer one;
  return one;
}

/// Only a terminal takes the footer's lock, so that a full pipe holds up nothing but its own stream.
void print(std::FILE* stream, std::string_view bytes) {
  static const bool output_is_terminal = ::isatty(STDOUT_FILENO) == 1;
  if (bytes.empty()) return;
  has_screen() && (stream == stderr || output_is_terminal) ? footer().print_above(stream, bytes)
                                                           : write(stream, bytes);
}

std::string coloured(const std::string& text, Tone tone) {
  constexpr std::array codes{0, 2, 1, 32, 31, 33, 36};
  static const bool has_colour = has_screen() && !own_variable("NO_COLOR");
  if (!has_colour || tone == Tone::plain || text.empty()) return text;
  return fmt::format("\x1B[{}m{}\x1B[0m", codes.at(std::to_underlying(tone)), text);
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
  print(stdout, printable(text));
}

void print_note(std::string_view text) {
  print(stderr, printable(text));
}

void print_note(const TonedLine& note) {
  std::string text;
  for (const Toned& part : note) text += coloured(printable(part.text), part.tone);
  print(stderr, text);
}

bool has_screen() {
  static const bool has = ::isatty(STDERR_FILENO) == 1 && own_variable("TERM").value_or("dumb") != "dumb";
  return has;
}

Screen screen_size() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? Screen{size.ws_col, size.ws_row}
                                                                           : Screen{};
}

void set_footer(const std::vector<TonedLine>& lines) {
  std::vector<std::string> drawn;
  const std::size_t columns = screen_size().columns;
  for (const TonedLine& line : lines) {
    std::size_t room = columns - 1;
    drawn.emplace_back();
    for (const Toned& part : line) {
      const std::string text = clipped(printable(part.text), room);
      room -= width_of(text);
      drawn.back() += coloured(text, part.tone);
    }
  }
  static std::once_flag first;
  if (!drawn.empty()) std::call_once(first, Footer::heed_signals);
  footer().show(drawn);
}

void print_data(std::string_view bytes) {
  static const bool is_terminal = ::isatty(STDOUT_FILENO) == 1;
  is_terminal ? print_result(bytes) : write(stdout, bytes);
}

bool output_is_whole() {
  return output_error == 0;
}

Result<> check_output() {
  if (output_is_whole()) return {};
  return cannot_go_on("cannot write to standard output: " + std::generic_category().message(output_error));
}

void excuse_lost_reader() {
  int lost = EPIPE;
  output_error.compare_exchange_strong(lost, 0);
}

std::string indented(std::string_view text, std::string_view prefix) {
  std::string lines;
  for (const std::string_view line : split(text, '\n')) lines.append(prefix).append(line).push_back('\n');
  return lines;
}

}  // namespace tgrun::cli
