#pragma once

#include "actors/engine/engine.hpp"
#include "cli/plan_input.hpp"
#include "cli/run_choice.hpp"

namespace tgrun::cli {

/// A request to run the plan from the current directory. Its errors and warnings are printed.
[[nodiscard]] Result<RunRequest> request_to_run(const PlanInput& input);

/// A request to go on with a run: under its plan file as it is now, or under the logged plan if there is no
/// file. `given` has the caller's picks, and says whether the caller is a model.
[[nodiscard]] Result<RunRequest> request_to_resume(const RunChoice& choice, const PlanInput& given);

/// A model's words must not reach a worker that has all the user's rights. `what` is "note" or "answer".
[[nodiscard]] Result<> check_is_confined(const RunState& state, const std::string& id, std::string_view what);

/// People mend the plan and then retry or answer, and a live run would pay for the old task again.
[[nodiscard]] Result<> check_is_unedited(const RunState& state, const std::string& id);

}  // namespace tgrun::cli
