#pragma once

#include "messages/error.hpp"
#include "messages/forge.hpp"
#include "runtime/assist/forge/pull_request_record.hpp"
#include "runtime/assist/forge/route.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// Reads the pull request's checks and comments, and writes the tasks for what is new: one for the failed
/// checks, once all have ended, and one for the comments. They are noted in `record`.
///
/// The tasks have no dependencies, so no `#name` in what they quote stands for a report.
[[nodiscard]] Result<PullRequestFeedback> read_feedback(const RunState& state, const Route& route,
                                                        PullRequestRecord& record);

}  // namespace tgrun
