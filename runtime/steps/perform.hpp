#pragma once

#include <functional>

#include "runtime/concurrency/background.hpp"
#include "runtime/steps/step.hpp"

namespace tgrun {

/// Takes a step through its preparation, its process and its conclusion, and returns at once.
/// `done` is called once, from any thread, and is held until then; by then no process of the step lives.
void perform(std::unique_ptr<Step> step, Launcher& launcher, Background& background, StopTokens stop,
             std::function<void(StepEnd)> done);

}  // namespace tgrun
