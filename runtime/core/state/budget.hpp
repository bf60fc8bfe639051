#pragma once

#include <optional>
#include <string>

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// What the worker may still spend on the task, under the run's budget and the task's. Nothing if neither
/// applies: a budget is for money, so a subscription or a free worker is under none.
[[nodiscard]] std::optional<double> allowance(const RunState& state, TaskIndex task, std::string_view worker);

[[nodiscard]] bool is_out_of_budget(const RunState& state, TaskIndex task, std::string_view worker);

/// Which budget is used up, and how to go on.
[[nodiscard]] std::string describe_spent_budget(const RunState& state, TaskIndex task);

}  // namespace tgrun
