#pragma once

#include <string>

#include "runtime/core/state/overview.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun::cli {

/// How a run ends: for each failure its cause, its last lines of output and what to type next.
[[nodiscard]] std::string run_outcome(const RunState& state);

/// The task's open question in full, and how to answer it.
[[nodiscard]] std::string describe_question(const RunState& state, TaskIndex task);

/// For work whose setup or service has not started since a rebase or a drop.
[[nodiscard]] std::string how_to_mend_the_base(const RunState& state);

/// Of a run that has stopped. `tgrun cancel` counts as SIGTERM.
[[nodiscard]] int exit_status_of(const RunState& state);

}  // namespace tgrun::cli
