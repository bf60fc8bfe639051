#pragma once

#include <string>
#include <string_view>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

/// Follows Markdown code fences through a text, line by line.
class CodeFence {
 public:
  /// Whether this line opens or closes a fence. The caller strips the indentation that it allows.
  bool toggles(std::string_view line) {
    if (!line.starts_with("```") && !line.starts_with("~~~")) return false;
    const auto marks = line.substr(0, line.find_first_not_of(line.front()));
    const auto rest = trim(line.substr(marks.size()));
    if (open() ? !marks.starts_with(opener_) || !rest.empty() : marks.front() == '`' && rest.contains('`')) {
      return false;
    }
    opener_ = open() ? "" : marks;
    return true;
  }

  [[nodiscard]] bool open() const { return !opener_.empty(); }

 private:
  std::string opener_;
};

}  // namespace tgrun
