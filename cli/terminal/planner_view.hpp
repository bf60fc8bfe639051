#pragma once

#include <string>

#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun::cli {

/// Prints what the planner does and what is wrong with its drafts, until its run has ended.
void show_planner(const RunFolder& folder, std::uint64_t after_seq);

/// Why a planner's run has given no plan.
[[nodiscard]] std::string describe_lack_of_plan(const RunState& state);

/// The graph, and in full each command that the plan would run.
[[nodiscard]] std::string plan_preview(const Plan& plan);

}  // namespace tgrun::cli
