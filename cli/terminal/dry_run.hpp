#pragma once

#include <string>

#include "runtime/context/lore.hpp"
#include "runtime/state/run_state.hpp"

namespace tgrun::cli {

/// The tasks that a run in this state would start, in the order of `-j1`, with what each would be told.
[[nodiscard]] std::string dry_run_view(const RunState& state, const Lore& lore);
[[nodiscard]] std::string dry_run_json(const RunState& state, const Lore& lore);

}  // namespace tgrun::cli
