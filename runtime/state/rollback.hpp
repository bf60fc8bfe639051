#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/state/run_state.hpp"

namespace tgrun {

/// Which state of the working directory to go back to.
struct RestoreTarget {
  std::string task;                      ///< Empty for a state that an earlier restore saved.
  std::optional<std::uint32_t> attempt;  ///< By default the first that has a checkpoint.
  std::string saved;                     ///< The start of that state's id; by default the latest.
};

struct Rollback {
  std::string checkpoint;
  /// Work that ended after the checkpoint leaves the folder with the restore, so it cannot stay done.
  std::vector<Event> discards;
};

[[nodiscard]] Result<Rollback> plan_rollback(const RunState& state, const RestoreTarget& target);

}  // namespace tgrun
