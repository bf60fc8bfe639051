#pragma once

#include <vector>

#include "runtime/machine/process/launcher.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun {

inline constexpr Duration default_retention = std::chrono::days(30);

struct Pruned {
  std::vector<RunId> removed;
  std::vector<RunId> live;  ///< Old enough, but in use.
  std::vector<Error> failures;
  std::size_t slot_pools = 0;
};

/// Removes the runs whose log was last written before `cutoff`, with their refs, and the slots unused since
/// then. A live run is never removed.
[[nodiscard]] Pruned prune(const Store& store, Timestamp cutoff, Launcher& launcher);

}  // namespace tgrun
