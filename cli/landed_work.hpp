#pragma once

#include "runtime/core/state/run_state.hpp"

namespace tgrun::cli {

/// Where the run's work is and how to take it. Empty in shared isolation.
[[nodiscard]] Result<std::string> describe_branch(const RunState& state);

/// As in BranchStatus. 0 where that cannot be told, as when the repository is gone.
[[nodiscard]] std::size_t base_moved_by(const RunState& state);

/// That the base has moved by so many commits, and the way on. Empty for none.
[[nodiscard]] std::string describe_moved_base(const RunState& state, std::size_t commits);

/// The status, with what only the repository can tell.
[[nodiscard]] std::string status_json_with_base(const RunState& state);

/// How a run has ended, where its work is, and the overview.
[[nodiscard]] std::string run_summary(const RunState& state);

}  // namespace tgrun::cli
