#pragma once

#include <memory>
#include <string_view>

#include "cli/plan_input.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun::cli {

/// Reads tasks that are to join the run. Their errors and warnings are printed, under the name `input.file`.
[[nodiscard]] Result<std::shared_ptr<const Plan>> load_addition(const RunState& state, PlanInput input,
                                                                std::string_view source);

}  // namespace tgrun::cli
