#pragma once

#include <string>
#include <string_view>

namespace tgrun {

/// The question with which an executor's reply ends, after `BLOCKED:`; empty if it ends otherwise. The
/// question may go on over further lines, as a list of choices or up to a question mark.
[[nodiscard]] std::string parse_question(std::string_view reply);

/// A question that came as a tool call or as JSON, as it is stored. Empty for a word that only fills the
/// field.
[[nodiscard]] std::string tidy_question(std::string_view question);

}  // namespace tgrun
