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
  std::vector<std::string>
      red_tests;  ///< The work of the tasks that are red until this one, to go beneath it.
  std::vector<std::string> former_tips;  ///< As in a MergeOrder.
};

/// Find out what the work, the dispatch's commit or the shared folder, has done to its yardstick.
struct SurveyOrder {
  Dispatch dispatch;
  std::string base;
  std::vector<std::string> conflicts;  ///< The files that `base` has with conflict markers.
  std::string
      unedited;  ///< A commit from before earlier tasks edited tests without `may_change`, if they did.
  std::optional<Resolution>
      resolution;  ///< Of the conflicts that it, or a doubted attempt before it, began with.
};

/// What the orchestrator tells a task to do next.
using TaskOrder =
    std::variant<CheckpointOrder, ExecutorOrder, GateOrder, SurveyOrder, ReviewOrder, MergeOrder, LandOrder>;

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
