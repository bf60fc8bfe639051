#pragma once

#include <string>
#include <vector>

namespace tgrun::cli {

/// The tgrun program: takes the arguments after its name, and gives its exit status.
[[nodiscard]] int run_program(std::vector<std::string> args);

}  // namespace tgrun::cli
