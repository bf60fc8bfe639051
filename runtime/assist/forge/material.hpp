#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "messages/forge.hpp"
#include "runtime/assist/forge/forge.hpp"

namespace tgrun {

// Issues, comments and logs are written by others than the plan's owner. A worker gets them only as
// quotations.

/// A block quote that nothing in the text can end, of its start and its end if it is long.
[[nodiscard]] std::string quote_material(std::string_view text, std::size_t max_bytes);
/// The same for Markdown, without the comments that no reader of the forge's page would see.
[[nodiscard]] std::string quote_markdown(std::string_view text, std::size_t max_bytes);

[[nodiscard]] Issue issue_as_goal(const Forge::Ticket& ticket);

/// What `issue_as_goal` has put into a goal.
struct IssueInGoal {
  std::string_view url;
  std::string_view title;
  std::string_view owners_words;  ///< That follow.
};
[[nodiscard]] std::optional<IssueInGoal> issue_in(std::string_view goal);

}  // namespace tgrun
