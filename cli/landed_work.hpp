#pragma once

#include "messages/engine_results.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun::cli {

/// Empty where the repository cannot tell, as in shared isolation or when it is gone.
[[nodiscard]] BranchStatus branch_status_of(const RunState& state);

/// That the base has moved by so many commits, and the way on. Empty for none.
[[nodiscard]] std::string describe_moved_base(const RunState& state, std::size_t commits);

/// The status, with what only the repository can tell.
[[nodiscard]] std::string status_json_with_base(const RunState& state);

/// How a run has ended, where its work is, and the overview.
[[nodiscard]] std::string run_summary(const RunState& state);

}  // namespace tgrun::cli
