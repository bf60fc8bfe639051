#pragma once

#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/workspace/artifacts.hpp"
#include "runtime/machine/workspace/repository.hpp"

// Bringing a run's result to its user: the only code that changes their files or makes a branch of their
// naming.

namespace tgrun {

/// Merges what has landed into the user's files as they are now. Their index, HEAD and branches stay as they
/// are.
[[nodiscard]] Result<Delivery> apply_to_checkout(const Repository& repository, const RunState& state,
                                                 const RunFolder& folder);

/// Makes a new branch of the tasks' commits alone, without the uncommitted files of the base.
[[nodiscard]] Result<Delivery> apply_to_branch(const Repository& repository, const RunState& state,
                                               const std::string& name);

}  // namespace tgrun
