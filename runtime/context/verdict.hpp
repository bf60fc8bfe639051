#pragma once

#include <optional>
#include <string_view>

#include "messages/step_result.hpp"
#include "runtime/text/code_fence.hpp"

namespace tgrun {

/// Reads a reviewer's reply line by line, so that a reply of any size is read whole.
class VerdictReader {
 public:
  void read_line(std::string_view line);
  [[nodiscard]] std::optional<Verdict> verdict() const;

 private:
  void read_piece(std::string_view line);

  CodeFence fence_;
  std::optional<Verdict> verdict_;
  bool in_doubt_ = false;
};

/// Reads a reviewer's reply. Any FAIL line wins, so a doubt never promotes a task.
[[nodiscard]] std::optional<Verdict> parse_verdict(std::string_view reply);

}  // namespace tgrun
