#pragma once

#include <string>
#include <string_view>

namespace tgrun {

/// The question with which an executor's reply ends, after `BLOCKED:`; empty if it ends otherwise. The lines
/// below belong to it if they still ask: choices, a quotation, a question mark, or a plea for the answer.
[[nodiscard]] std::string parse_question(std::string_view reply);

/// A question that came as a tool call or as JSON, as it is stored. Empty for a word that only fills the
/// field.
[[nodiscard]] std::string tidy_question(std::string_view question);

}  // namespace tgrun
