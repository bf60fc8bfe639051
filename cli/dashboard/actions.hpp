#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "messages/steering.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun::cli {

/// The buttons that make sense for a task now.
[[nodiscard]] std::vector<Steering::Verb> actions_for(const RunState& state, TaskIndex task);

/// How many of a fan-out's items the verb would act on.
[[nodiscard]] std::size_t items_concerned(const RunState& state, TaskIndex fan_out, Steering::Verb verb);

/// What the task asks. For a fan-out, what all of its asking items do; nothing if they differ, since one
/// answer would then go to a question that nobody has read.
[[nodiscard]] std::string question_of(const RunState& state, TaskIndex task);

/// Does what a button asks, given as JSON with `run`, `verb`, `task`, `text` and `subject`. An engine that
/// has to be started for it is detached, and outlives the dashboard.
[[nodiscard]] Result<> act(const Store& store, std::string_view request);

}  // namespace tgrun::cli
