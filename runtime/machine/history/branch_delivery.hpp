#pragma once

#include <string>

#include "messages/engine_results.hpp"
#include "runtime/machine/history/chosen_work.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// Makes the branch of the work's history, or moves it forward to that. If it is the current one, the files
/// and the index follow, and keep the user's own changes.
[[nodiscard]] Result<Delivery> apply_to_branch(const Repository& repository, const RunState& state,
                                               const RunFolder& folder, const ChosenWork& work,
                                               const std::string& name);

/// How many commits the user's branch has gained or lost since the run's base was taken from it, other than
/// the run's own. None once it holds what was delivered.
[[nodiscard]] Result<std::size_t> count_base_moves(const Repository& repository, const RunState& state);

/// Everything descends from no commit.
[[nodiscard]] Result<bool> descends_from(const Repository& repository, const std::string& commit,
                                         const std::string& ancestor);

}  // namespace tgrun
