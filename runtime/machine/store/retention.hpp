#pragma once

#include "messages/engine_results.hpp"
#include "runtime/machine/process/launcher.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun {

/// Removes the runs whose log was last written before `cutoff`, with their refs, and the slots unused since
/// then. A live run is never removed.
[[nodiscard]] Pruned prune(const Store& store, Timestamp cutoff, Launcher& launcher);

}  // namespace tgrun
