#pragma once

#include <optional>
#include <string_view>

#include "messages/step_result.hpp"
#include "runtime/base/text/code_fence.hpp"

namespace tgrun {

/// Reads a reviewer's reply line by line, so that a reply of any size is read whole. A PASS has to start a
/// line of its own. A FAIL counts wherever it stands, unless it is quoted.
class VerdictReader {
 public:
  void read_line(std::string_view line);
  void read_text(std::string_view text);
  /// A verdict that came as a tool call or as JSON, after the text. A FAIL in either still wins.
  void take(const Verdict& structured);

  [[nodiscard]] std::optional<Verdict> verdict() const;

 private:
  void read_piece(std::string_view line);
  void read_possible_pass(std::string_view line);

  CodeFence fence_;
  std::optional<Verdict> pass_;
  std::optional<Verdict> fail_;
  /// It counts if a fence is left open, since then none can be trusted.
  std::optional<Verdict> fenced_fail_;
  bool follows_heading_ = false;  ///< The line before said "Verdict" and no more.
  bool in_doubt_ = false;
};

/// Reads a reviewer's reply. Any FAIL wins, so a doubt never promotes a task.
[[nodiscard]] std::optional<Verdict> parse_verdict(std::string_view reply);

}  // namespace tgrun
