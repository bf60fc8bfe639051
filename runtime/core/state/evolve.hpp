#pragma once

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// Applies the next event, or refuses an illegal one and leaves the state as it was. A live run and a replay
/// both come through here, so no log can say more than an engine could have proved.
[[nodiscard]] Result<> evolve(RunState& state, const Event& event);

}  // namespace tgrun
