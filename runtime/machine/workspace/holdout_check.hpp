#pragma once

#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// Refuses a hold-out folder that a worker could read from the repository: one with a file that git holds
/// outside the base, as after a move out of the project, or with nothing that git does not hold.
[[nodiscard]] Result<> check_holdout(const Repository& repository, const std::string& base,
                                     const Path& folder);

}  // namespace tgrun
