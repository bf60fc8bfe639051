#pragma once

#include "runtime/core/control/state.hpp"

// Steerings take effect in order, each once the tasks that it concerns have been stopped, and are answered
// when the log has them safe.

namespace tgrun::control {

void take(State& state, SteeringRequest request);

/// Records those whose turn has come. False while one waits for a task's processes to end: no task may start
/// meanwhile.
[[nodiscard]] bool follow_steerings(State& state);

}  // namespace tgrun::control
