#pragma once

#include "runtime/core/control/state.hpp"

namespace tgrun::control {

/// Sends an order whose start the log now has, unless the run or the task has been stopped meanwhile.
void send_order(State& state, OrderStep order);

/// Has the processes of an ordered step ended. Its report follows as usual.
void cut_short(State& state, TaskIndex task);

void take(State& state, StepReport report);
void take(State& state, NewsReport report);
void take(State& state, TaskDown down);

}  // namespace tgrun::control
