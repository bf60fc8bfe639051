#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "messages/error.hpp"
#include "messages/events.hpp"

namespace tgrun {

/// A check as the gate ran it.
struct CheckRun {
  std::string run;
  StepResult result;
};

/// All that a step needs to know of its run, so that it can work without seeing the run's state.
struct StepOrder {
  std::shared_ptr<const Plan> plan;
  TaskIndex task{};
  std::uint32_t attempt = 0;
  std::uint32_t slot = 0;
  StepStarted step;
  std::optional<Duration> timeout;
  std::string feedback;  ///< Why the attempt before this one failed.

  bool is_repeat = false;  ///< An earlier dispatch of this step was lost, perhaps half way.

  // For a reviewer.
  std::string first_checkpoint;
  std::vector<CheckRun> gate;

  [[nodiscard]] const TaskSpec& spec() const { return plan->tasks[task]; }
};

/// How a step ended. An Error says that the store failed, which stops the run.
using StepEnd = std::variant<StepFinished, StepLost, Error>;

struct StepReport {
  TaskIndex task{};
  DispatchId dispatch{};
  StepEnd end;
};

}  // namespace tgrun
