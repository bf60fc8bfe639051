#include "runtime/core/plan/diagnostics.hpp"

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun {

SourceLocation LocationFinder::at(std::size_t offset) {
  for (; offset_ < std::min(offset, text_.size()); ++offset_) {
    if (text_[offset_] == '\n') {
      location_ = {location_.line + 1, 1};
    } else if ((text_[offset_] & 0xC0) != 0x80) {  // Columns count characters, not bytes.
      ++location_.column;
    }
  }
  return location_;
}

void Diagnostics::add(Diagnostic diagnostic) {
  constexpr std::size_t max_of_a_kind = 1000;
  std::size_t& kept = diagnostic.is_error ? kept_errors_ : kept_warnings_;
  if (kept == max_of_a_kind) {
    ++left_out_;
  } else if (all_.insert(std::move(diagnostic)).second) {
    ++kept;
  }
}

std::string Diagnostics::text() const {
  std::string lines;
  for (const auto& [location, is_error, message] : all_) {
    lines += file_;
    if (location.line > 0) lines += fmt::format(":{}:{}", location.line, location.column);
    lines += fmt::format(": {}{}\n", is_error ? "" : "warning: ", message);
  }
  if (left_out_ > 0) lines += fmt::format("{}: and {} more\n", file_, left_out_);
  return lines;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t max_bytes = 200;
  const std::string flat = replace_all(text.substr(0, 2 * max_bytes), "\n", "\\n");
  return flat.size() > max_bytes ? '"' + headline(flat, max_bytes) + '"' : '"' + flat + '"';
}

}  // namespace tgrun
