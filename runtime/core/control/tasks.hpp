#pragma once

#include "runtime/core/control/state.hpp"

namespace tgrun::control {

/// Starts every task that the scheduler allows.
void start_tasks(State& state);

/// For a run that has nothing else to wait for than a person: starts its closing gate, or sends back the
/// tasks that this has found at fault.
void close_run(State& state);

/// Records what follows for an active task between two steps, up to the start of its next step or its end.
void advance(State& state, TaskIndex task);

/// A suspended task goes on once there is room: after a pause, or when the decision on its held call is
/// synced.
void resume_tasks(State& state);

/// Whether a steering waits for the task to be stopped.
[[nodiscard]] bool is_recalled(const State& state, TaskIndex task);

}  // namespace tgrun::control
