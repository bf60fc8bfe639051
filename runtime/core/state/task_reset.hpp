#pragma once

#include "runtime/core/state/run_state.hpp"

// The ways in which a task is taken back, by an event of its own or of the whole run.

namespace tgrun {

void reset_counts(TaskState& task);

/// The checks of a gate share a slot, and a landing has a place in the line. When the task stops it loses
/// both, so a gate or a landing that is part of the way starts again.
void forget_unfinished_checks(RunState& state, TaskIndex task);

/// For a task that is no longer done: what waited behind it, with or without work, is no longer ready.
void hold_back_dependants(RunState& state, TaskIndex task);

void discard_work(RunState& state, TaskIndex task, std::string cause);
void discard_proof(RunState& state, TaskIndex task);
/// The task no longer waits for an answer, if it did.
void drop_question(RunState& state, TaskIndex task);
void interrupt(RunState& state, TaskIndex task, Timestamp when);

}  // namespace tgrun
