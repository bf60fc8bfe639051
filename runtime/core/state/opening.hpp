#pragma once

#include <string>
#include <vector>

#include "messages/steering.hpp"
#include "runtime/core/state/recorder.hpp"

namespace tgrun {

/// What an engine is asked to do with a run, new or old.
struct Opening {
  std::shared_ptr<const Plan> plan;
  std::uint32_t max_workers = 1;
  std::vector<std::string> only;
  /// Tasks to do again, failed or done. With none named, every failed task gets fresh attempts, unless it was
  /// cancelled.
  std::vector<std::string> retry;
  std::string note;      ///< For the tasks to retry.
  std::string supplied;  ///< A commit for them.
  std::optional<BaseSet> base;
  bool allow_red_base = false;
  bool has_sandbox = false;
  std::optional<double> budget_usd;
  bool lifts_pause = false;
  std::optional<Submission> submission;  ///< Then no other task starts.
  std::optional<PlanningCounted> planning;
  bool keeps_guards =
      false;  ///< A model asks: its edit of the plan, its note or its answer may weaken nothing.
  std::optional<Venue> on;
  std::optional<TaskAnswer> answer;  ///< Then failed tasks stay failed, as with a retry.
  std::vector<std::string> unpriced;
  std::vector<std::string> drop;
  std::optional<BaseSet> rebase;
  bool is_for_branch = false;
};

/// A run that has begun its work keeps its isolation.
[[nodiscard]] Result<> check_isolation(const RunState& state, const Plan& plan);

/// Logs the end of an engine that could not log its own.
[[nodiscard]] Result<> record_interruption(Recorder& recorder);

/// Records all that comes before the first step: an edit of the plan, what reopens, and the start.
[[nodiscard]] Result<> record_opening(Recorder& recorder, const Opening& opening);

}  // namespace tgrun
