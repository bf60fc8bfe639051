#pragma once

#include "runtime/core/control/state.hpp"

namespace tgrun::control {

/// Takes one input of a live run, and gives what has to be done, in order. It does no I/O and reads no clock.
/// The state changes in place, since a copy would cost time for each task.
[[nodiscard]] std::vector<Command> decide(State& state, Input input, Timestamp now);

}  // namespace tgrun::control
