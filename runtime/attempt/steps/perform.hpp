#pragma once

#include <functional>

#include "runtime/attempt/steps/step.hpp"
#include "runtime/base/concurrency/background.hpp"

namespace tgrun {

/// Both are called from any thread, and are held until the step's end.
struct StepListeners {
  std::function<void(StepEnd)> done;  ///< Once. By then no process of the step lives.
  std::function<void(StepNews)> news;
};

struct StepThreads {
  Launcher* launcher = nullptr;
  Background* brief = nullptr;    ///< For the halves of a step.
  Background* lasting = nullptr;  ///< For callbacks, which never wait for one another there.
};

/// Neither blocks, and they keep nothing alive.
struct StepControls {
  std::function<void()> look;  ///< To be called now and then for a worker's step.
  std::function<void(CallDecided)> decide;
};

/// Takes a step through its preparation, its process and its conclusion, and returns at once.
[[nodiscard]] StepControls perform(std::unique_ptr<Step> step, StepThreads threads, StopTokens stop,
                                   StepListeners listeners);

}  // namespace tgrun
