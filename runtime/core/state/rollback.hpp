#pragma once

#include <string>
#include <vector>

#include "messages/steering.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun {

struct Rollback {
  std::string checkpoint;
  /// Work that ended after the checkpoint leaves the folder with the restore, so it cannot stay done.
  std::vector<Event> discards;
};

[[nodiscard]] Result<Rollback> plan_rollback(const RunState& state, const RestoreTarget& target);

}  // namespace tgrun
