#pragma once

#include <functional>

#include "cli/terminal/console.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun::cli {

/// What a task's running step is doing now.
using Doing = std::function<std::string(TaskIndex, const StepRecord&)>;

/// A live run at a glance: a line for each active task that fits, and a progress bar.
[[nodiscard]] std::vector<TonedLine> live_panel(const RunState& state, Timestamp now, Screen screen,
                                                const Doing& doing);

}  // namespace tgrun::cli
