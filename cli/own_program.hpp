#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "messages/error.hpp"

namespace tgrun::cli {

/// Runs the tgrun program, so that a tool or a button is the command line's own verb. Gives what it printed:
/// only its standard output if that is to be JSON. A status other than 0 is an error with its words.
[[nodiscard]] Result<std::string> call_tgrun(const std::vector<std::string>& arguments,
                                             std::string_view input = {});

}  // namespace tgrun::cli
