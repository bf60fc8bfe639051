#pragma once

#include <string>

#include "messages/events.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

// The user may merge a run's work, and rebase the run onto the result. Its landings are empty from then on,
// and that work is theirs: no drop can take it out, and a rebase elsewhere would leave it behind.

/// Refuses a task whose work, or that of a dependant, is in the base.
[[nodiscard]] Result<> check_can_drop(const Repository& repository, const RunState& state,
                                      const std::string& id);

/// Refuses a base that lacks such work, or that has work which was dropped.
[[nodiscard]] Result<> check_next_base(const Repository& repository, const RunState& state,
                                       const BaseSet& next);

}  // namespace tgrun
