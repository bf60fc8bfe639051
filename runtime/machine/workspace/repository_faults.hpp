#pragma once

#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

// States of the user's repository that no work can go on from, each told with its way out.

/// Fails in an unfinished merge, rebase or the like, whose files are nobody's idea of the project.
[[nodiscard]] Result<> require_settled_checkout(
    const Repository& repository,
    std::string_view other_way = "To start from a commit and not from your files, name it with --base.");

/// Fails if the run's `tip` can no longer be put together. The run's folder has the objects that it made, so
/// that takes more than the loss of its refs.
[[nodiscard]] Result<> require_commits_of(const RunId& run, const Repository& repository,
                                          const std::string& tip);

}  // namespace tgrun
