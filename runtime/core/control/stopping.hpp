#pragma once

#include "runtime/core/control/state.hpp"

namespace tgrun::control {

/// Nothing more starts, and the run ends so once its tasks are down. The first reason holds.
void stop(State& state, RunEnded ending);

/// Stops the run with an error. It can be resumed.
void halt(State& state, Error error);

/// Takes the recorder's answer. A refused event is a fault of the engine itself, and the run halts before it
/// can do harm.
bool accepted(State& state, const Result<>& recorded);

/// Once nothing runs and nothing is waited for: ends the log, and after that the run.
void wind_up(State& state);

}  // namespace tgrun::control
