#pragma once

#include "messages/engine_results.hpp"
#include "runtime/machine/history/chosen_work.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// One commit for each task that has changed something, on the user's last commit below the run's base. Each
/// has the message, names and dates of the task's latest landing, so the same work always gives the same ids.
/// No ref is set.
[[nodiscard]] Result<DeliveredHistory> make_history(const Repository& repository, const RunState& state,
                                                    const RunFolder& folder, const ChosenWork& work);

/// The tree of a commit, or for none, the empty one.
[[nodiscard]] Result<std::string> tree_or_empty(const Repository& repository, const std::string& commit);

}  // namespace tgrun
