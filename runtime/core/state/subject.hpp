#pragma once

#include <string>
#include <string_view>

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// Names what a person would decide on now: the task's held call, or else its latest attempt's work under
/// today's contract. Whoever shows that hands it back with the decision.
[[nodiscard]] std::string subject_of(const RunState& state, TaskIndex task);

/// Refuses a decision on something that the task has since left behind. No subject stands for any.
[[nodiscard]] Result<> check_subject(const RunState& state, TaskIndex task, std::string_view subject);

}  // namespace tgrun
