#pragma once

#include "messages/dispatch.hpp"
#include "messages/history.hpp"

namespace tgrun {

/// A check that the work has passed.
struct PassedCheck {
  Check check;
  std::string output;
};

struct ReviewOrder {
  Dispatch dispatch;
  WorkerChoice worker;
  History history;
  std::string base;  ///< As in an ExecutorOrder.
  std::vector<PassedCheck> gate;
  std::vector<DispatchId> executions;  ///< Of the attempt, those that were cut short included.
};

struct ReviewResult {
  Completed completed;
  std::optional<Verdict> verdict;

  [[nodiscard]] StepResult for_the_log() const {
    StepResult result = completed.for_the_log();
    result.verdict = verdict;
    return result;
  }
};

}  // namespace tgrun
