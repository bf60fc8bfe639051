#pragma once

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

template <class Body, class... Listed>
concept OneOf = (std::same_as<Body, Listed> || ...);

/// The events that `evolve` applies itself. One that is not listed does not compile until `evolve_task` takes
/// it.
template <class Body>
concept ChangesTheRun =
    OneOf<Body, RunCreated, PlanSet, BaseSet, RunStarted, RunEnded, RunPaused, PauseLifted, TasksAdded,
          TaskEdited, PlanningCounted, RunSummarized, WorkspaceRestored, BatchOpened, RunMoved, RebaseAsked,
          BranchRebuilt, ItemsListed>;

/// Those that it leaves to `evolve_step`.
template <class Body>
concept ChangesAStep = OneOf<Body, StepStarted, StepFinished, StepLost, StepUsage, StepBriefed, StepPlaced,
                             CallHeld, CallDecided>;

/// The half of `evolve` for an event of one task.
[[nodiscard]] Result<> evolve_task(RunState& state, TaskIndex task, const Event& event);

}  // namespace tgrun
