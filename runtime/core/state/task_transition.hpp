#pragma once

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// The half of `evolve` for an event of one task.
[[nodiscard]] Result<> evolve_task(RunState& state, TaskIndex task, const Event& event);

}  // namespace tgrun
