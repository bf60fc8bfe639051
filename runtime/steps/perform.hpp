#pragma once

#include <functional>

#include "runtime/concurrency/background.hpp"
#include "runtime/steps/step.hpp"

namespace tgrun {

/// Both are called from any thread, and are held until the step's end.
struct StepListeners {
  std::function<void(StepEnd)> done;  ///< Once. By then no process of the step lives.
  std::function<void(const Usage&)> used;
};

/// Takes a step through its preparation, its process and its conclusion, and returns at once. The result is
/// to be called now and then for a worker's step; it does not block, and holds nothing.
[[nodiscard]] std::function<void()> perform(std::unique_ptr<Step> step, Launcher& launcher,
                                            Background& background, StopTokens stop, StepListeners listeners);

}  // namespace tgrun
