#pragma once

#include <map>
#include <string>

#include "runtime/core/state/run_state.hpp"

namespace tgrun::cli {

using Prompts = std::map<std::string, std::string>;

/// The tasks that a run in this state would start, in the order of `-j1`, with what each would be told.
[[nodiscard]] std::string dry_run_view(const RunState& state, const Prompts& prompts);
void print_dry_run_json(const RunState& state, const Prompts& prompts);

}  // namespace tgrun::cli
