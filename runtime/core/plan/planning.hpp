#pragma once

#include "messages/plan.hpp"

namespace tgrun {

/// The planner is a run of one task, which these variables mark.
[[nodiscard]] inline std::vector<Variable> planner_variables() {
  return {{"TGRUN_ROLE", "planner"}};
}

[[nodiscard]] inline bool is_planning(const Plan& plan) {
  return plan.tasks.size() == 1 && plan.tasks.front().options->env == planner_variables();
}

}  // namespace tgrun
