#pragma once

#include "actors/engine.hpp"
#include "cli/plan_input.hpp"
#include "cli/run_choice.hpp"

namespace tgrun::cli {

/// A request to run the plan from the current directory. Its errors and warnings are printed.
[[nodiscard]] Result<RunRequest> request_to_run(const PlanInput& input);

/// A request to go on with a run: under its plan file as it is now, or under the logged plan if there is no
/// file. `given` has the caller's picks, and says whether the caller is a model.
[[nodiscard]] Result<RunRequest> request_to_resume(const RunChoice& choice, const PlanInput& given);

}  // namespace tgrun::cli
