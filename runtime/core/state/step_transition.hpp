#pragma once

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// The part of `evolve_task` for the start, the news and the end of a step.
[[nodiscard]] Result<> evolve_step(RunState& state, TaskIndex task, const Event& event);

}  // namespace tgrun
