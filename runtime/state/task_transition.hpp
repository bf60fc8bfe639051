#pragma once

#include "runtime/state/run_state.hpp"

namespace tgrun {

/// The half of `evolve` for an event of one task.
[[nodiscard]] Result<> evolve_task(RunState& state, TaskIndex task, const Event& event);

// What events of the whole run do to a task.
void discard_work(RunState& state, TaskIndex task);
void discard_proof(RunState& state, TaskIndex task);
/// The task no longer waits for an answer, if it did.
void drop_question(RunState& state, TaskIndex task);
void interrupt(RunState& state, TaskIndex task, Timestamp when);

}  // namespace tgrun
