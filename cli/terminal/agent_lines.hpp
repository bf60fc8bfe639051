#pragma once

#include "runtime/assist/agent/agent.hpp"

namespace tgrun::cli {

/// Prints JSON lines, as the engine reads them; or its activity as notes, and then its report. Gives the exit
/// status.
[[nodiscard]] int run_and_print_agent(const agent::Job& job, bool json);

}  // namespace tgrun::cli
