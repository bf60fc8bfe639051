#pragma once

#include <optional>
#include <streambuf>
#include <string>
#include <string_view>

#include "runtime/core/plan/diagnostics.hpp"

namespace tgrun {

/// The text of a YAML file as yaml-cpp 0.7 needs it, which checks no encoding and has no limits: valid UTF-8
/// without control characters, whose lines end in a line feed. It is that library's input stream, and tells
/// what its events leave out.
class YamlSource : public std::streambuf {
 public:
  /// From UTF-8, or UTF-16 with a byte order mark. Reports what is not text.
  [[nodiscard]] static std::optional<std::string> decode(std::string_view bytes, Diagnostics& diagnostics);

  /// What a scalar means, from the value that yaml-cpp gives, which may lack some of its last line feeds.
  [[nodiscard]] static std::string restore(std::string_view value, std::ptrdiff_t last_line_feeds = 0);

  explicit YamlSource(std::string text) : text_(std::move(text)) {}

  [[nodiscard]] std::string_view text() const { return text_; }

  /// yaml-cpp keeps all the tokens of a flow collection that could turn out to be a key, at 200 bytes each.
  /// So the stream ends early when too many are read between two calls of this.
  void note_event() { punctuation_ = 0; }
  [[nodiscard]] bool is_cut_short() const { return is_cut_short_; }

  /// Where the value at `offset` starts, after any anchor and tag.
  [[nodiscard]] std::size_t skip_properties(std::size_t offset) const;
  /// Where the token before `offset` ends.
  [[nodiscard]] std::size_t end_of_previous(std::size_t offset) const;
  /// The scalar in quotes at `offset`, with them; empty if it is not closed.
  [[nodiscard]] std::string_view quoted_at(std::size_t offset) const;
  /// The block scalar at `offset`, as far as its lines are blank or indented by more than `indent`.
  [[nodiscard]] std::string_view block_at(std::size_t offset, std::size_t indent) const;
  [[nodiscard]] bool is_indented_by_tab(std::size_t offset) const;

 private:
  int_type underflow() override;

  std::string text_;
  std::size_t read_ = 0;
  std::size_t punctuation_ = 0;
  bool is_cut_short_ = false;
};

/// Whether YAML lets the character stand in a file without an escape.
[[nodiscard]] constexpr bool is_printable_in_yaml(char32_t c) {
  return c == '\t' || c == '\n' || c == '\r' || (c >= ' ' && c <= '~') || c == 0x85 ||
         (c >= 0xA0 && c != 0xFFFE && c != 0xFFFF);
}

}  // namespace tgrun
