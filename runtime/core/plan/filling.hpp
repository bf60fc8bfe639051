#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "messages/error.hpp"
#include "messages/plan.hpp"

namespace tgrun {

// `${name}` stands for an input's value, and `${item}` for a task's item: in what a model or a person reads,
// in paths and in `env`. A command is never filled in. It reads variables, so no value can become code.

inline constexpr std::string_view item_name = "item";
inline constexpr std::string_view input_prefix = "TGRUN_INPUT_";

/// TGRUN_INPUT_OLD_NAME for `old-name`.
[[nodiscard]] std::string variable_of_input(std::string_view name);

/// The inputs that have no value, and how to give one. Empty if there is none.
[[nodiscard]] std::string describe_missing_inputs(const Plan& plan);

[[nodiscard]] std::string with_inputs(const Plan& plan, std::string text);

/// Fills in the plan's inputs, and the task's item if it has one. It fails if a value would lead one of the
/// task's paths out of bounds.
[[nodiscard]] Result<TaskSpec> with_values(const Plan& plan, TaskSpec task);

/// The same for the plan's own keys, and none of its tasks'.
[[nodiscard]] Result<> fill_in_inputs(Plan& plan, bool is_from_model);

/// The task's prompt, of which all but the values has gone through `edit`.
[[nodiscard]] std::string edit_around_values(const Plan& plan, const TaskSpec& task,
                                             const std::function<std::string(std::string_view)>& edit);

}  // namespace tgrun
