#pragma once

#include <string>

#include "messages/history.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// The attempt before the task's open or next one, if that one builds on it: it failed, or stopped to ask.
[[nodiscard]] const Attempt* attempt_to_build_on(const TaskState& task);

/// For the task's open attempt, or else for its next.
[[nodiscard]] History history_of(const RunState& state, TaskIndex task);

/// The history as a command reads it in $TGRUN_FEEDBACK.
[[nodiscard]] std::string feedback_of(const History& history);

/// One sentence that says who said what, and of what.
[[nodiscard]] std::string describe_decision(const Decision& decision);

/// The commit whose changes the open attempt starts with; empty if there is none.
[[nodiscard]] std::string work_to_carry(const TaskState& task);

}  // namespace tgrun
