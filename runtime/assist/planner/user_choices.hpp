#pragma once

#include "runtime/machine/loader/model_bounds.hpp"

// What a user gives a model to plan with: the goal, the workers, and the tools that its plan may grant.

namespace tgrun {

inline constexpr std::size_t max_goal_bytes = 100'000;

/// The goal without the space around it.
[[nodiscard]] Result<std::string> read_goal(std::string_view typed);
/// Refuses a gate or a worker that the config would refuse, before anything is paid.
[[nodiscard]] Result<> check_choices(const std::string& gate, const Staffing& picked,
                                     const std::string& planner, const Roster& config);

/// Each of `tools` is a list with commas. `config_name` is for messages.
[[nodiscard]] Result<ModelBounds> bounds_for(const Staffing& picked, const std::vector<std::string>& tools,
                                             const Roster& config, std::string_view config_name);

/// The same choices, as options for another tgrun.
[[nodiscard]] std::vector<std::string> pick_options(const Staffing& picked);
[[nodiscard]] std::vector<std::string> model_options(const std::vector<std::string>& tools);

}  // namespace tgrun
