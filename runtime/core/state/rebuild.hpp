#pragma once

#include <string>
#include <vector>

#include "messages/rebuild.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun {

// A drop, a task that leaves the plan and a rebase all ask for one thing: the branch, made again.
//
// Once no step runs, the landings that are still wanted are replayed in their order. One that conflicts comes
// off, and so do the later ones of its task and of that task's dependants. Such a task keeps its proof and
// lands again in the usual way, so only a real conflict pays an executor. A dropped task comes off alike,
// and waits for a retry. The closing gate then runs on the result, for which no earlier green counts.

/// The task keeps its work, and is no longer done.
void note_drop(RunState& state, TaskIndex task, const TaskDropped& drop);

/// For tasks that an edit has taken out of the plan.
void note_removal(RunState& state, const std::vector<std::string>& tasks);

/// The last dependants go first, so that a log cut between two never holds a done task on a dropped one.
[[nodiscard]] std::vector<Event> drop_events(const RunState& state, TaskIndex task);

[[nodiscard]] RebuildOrder rebuild_order(const RunState& state);

[[nodiscard]] Result<> take_rebuilt_branch(RunState& state, const BranchRebuilt& rebuilt, const Event& event);

/// Whether its work may be built on that of a task which has yet to return to the branch.
[[nodiscard]] bool follows_moving_work(const RunState& state, TaskIndex task);

/// Whether all that was asked of the branch is done: no work is on its way back, and the closing gate is
/// green.
[[nodiscard]] bool is_branch_settled(const RunState& state);

/// Has a new base checked before the tasks that a rebase left alone go on.
void note_run_start(RunState& state);

/// Whether the attempt began on a commit that the branch has lost, and has yet to land.
[[nodiscard]] bool began_on_former_base(const RunState& state, const Attempt& attempt);

/// Whether it did, and a service has twice kept the checks of its work from running there.
[[nodiscard]] bool is_gate_stuck_on_former_base(const RunState& state, const Attempt& attempt);

}  // namespace tgrun
