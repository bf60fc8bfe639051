#pragma once

#include <string>
#include <string_view>

// All that the program prints goes through here, so that no text of a plan, a command or a model can drive
// the terminal.

namespace tgrun::cli {

/// Valid UTF-8 with colour codes dropped and other control characters made visible. Keeps tabs and line
/// feeds.
[[nodiscard]] std::string printable(std::string_view text);

/// Results, on standard output.
void print_result(std::string_view text);

/// Progress and diagnostics, on standard error.
void print_note(std::string_view text);

/// A stored output or JSON, on standard output: byte for byte, unless that is a terminal.
void print_data(std::string_view bytes);

/// Whether standard output has taken all that was printed to it.
[[nodiscard]] bool output_is_whole();

/// Each line of `text` behind `prefix`, and ended by a line feed.
[[nodiscard]] std::string indented(std::string_view text, std::string_view prefix);

}  // namespace tgrun::cli
