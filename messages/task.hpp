#pragma once

#include "messages/executor.hpp"
#include "messages/gate.hpp"
#include "messages/lander.hpp"
#include "messages/reviewer.hpp"

namespace tgrun {

/// Note the files that an attempt starts from.
struct CheckpointOrder {
  Dispatch dispatch;
  // In worktree isolation.
  std::string carried;       ///< Earlier work, to put on top of the dispatch's commit.
  bool is_supplied = false;  ///< That work is a person's.
};

/// What the orchestrator tells a task to do next.
using TaskOrder = std::variant<CheckpointOrder, ExecutorOrder, GateOrder, ReviewOrder, MergeOrder, LandOrder>;

[[nodiscard]] inline const Dispatch& dispatch_of(const TaskOrder& order) {
  return std::visit([](const auto& any) -> const Dispatch& { return any.dispatch; }, order);
}

/// How a step ended, in the words of the log. An Error stops the run.
using StepEnd = std::variant<StepFinished, StepLost, Error>;

struct StepReport {
  TaskIndex task{};
  DispatchId dispatch{};
  StepEnd end;
};

struct NewsReport {
  TaskIndex task{};
  StepNews news;
};

}  // namespace tgrun
