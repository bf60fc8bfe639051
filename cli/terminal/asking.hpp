#pragma once

#include <string>
#include <string_view>

namespace tgrun::cli {

/// The line that the person at the terminal types after `prompt`. Empty, and nothing is printed, if there is
/// none.
[[nodiscard]] std::string ask_person(std::string_view prompt);

}  // namespace tgrun::cli
