#pragma once

#include <optional>

#include "messages/gate.hpp"
#include "runtime/attempt/steps/missing_tools.hpp"
#include "runtime/attempt/steps/step.hpp"

namespace tgrun {

/// What keeps a red check from starting, on a tree that no task has changed.
[[nodiscard]] std::optional<MissingTool> find_what_is_missing(const Step& step, const Completed& check);

/// For a red check of a task's gate, or of the closing gate after a rebase, that seems to have met what no
/// work can move: a refusal of the sandbox, a missing tool, or a file that it cannot use. It runs the check
/// without the work, and if it meets the same there, says so in the result. The step's lease may be gone
/// afterwards.
void look_for_obstacle(const Check& check, Step& step, CheckResult& result, const StopTokens& stop);

}  // namespace tgrun
