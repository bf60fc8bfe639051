#pragma once

#include <string>
#include <vector>

#include "runtime/state/recorder.hpp"

namespace tgrun {

/// What an engine is asked to do with a run, new or old.
struct Opening {
  std::shared_ptr<const Plan> plan;
  std::uint32_t max_workers = 1;
  std::vector<std::string> only;
  /// Tasks to do again, failed or done. With none named, every failed task gets fresh attempts.
  std::vector<std::string> retry;
};

/// Logs the end of an engine that could not log its own.
[[nodiscard]] Result<> record_interruption(Recorder& recorder);

/// Records all that comes before the first step: an edit of the plan, what reopens, and the start.
[[nodiscard]] Result<> record_opening(Recorder& recorder, const Opening& opening);

}  // namespace tgrun
