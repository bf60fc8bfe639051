#pragma once

#include <optional>

#include "messages/step_result.hpp"
#include "runtime/assist/agent/tool.hpp"

namespace tgrun::agent {

// The tools whose call ends the work. Running one only checks its arguments.

struct Report {
  std::string text;
  std::optional<Verdict> verdict;  ///< These two only where they came as a call.
  std::string question;
};

[[nodiscard]] Tool verdict_tool();
[[nodiscard]] Tool ask_tool();

/// A small model tends to ask before it has looked, and the answer may take all night.
void send_back_hasty_question(ToolCall& of_first_turn);

/// The end that a turn's calls make, once they have run. Any FAIL wins. A PASS counts only in a whole reply
/// that calls nothing else, since the reviewer has not seen those results; otherwise its result is made an
/// error.
[[nodiscard]] std::optional<Report> close_with(Turn& turn, bool was_cut);

}  // namespace tgrun::agent
