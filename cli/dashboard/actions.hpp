#pragma once

#include <string_view>
#include <vector>

#include "messages/steering.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun::cli {

/// The buttons that make sense for a task now.
[[nodiscard]] std::vector<Steering::Verb> actions_for(const RunState& state, TaskIndex task);

/// Does what a button asks, given as JSON with `run`, `verb`, `task`, `text` and `subject`. An engine that
/// has to be started for it is detached, and outlives the dashboard.
[[nodiscard]] Result<> act(const Store& store, std::string_view request);

}  // namespace tgrun::cli
