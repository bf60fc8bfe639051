#pragma once

#include "runtime/base/json/json_writer.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun::cli {

/// A step that is running now, for `ps` and the dashboard.
struct LiveStep {
  std::string task;
  std::uint32_t attempt = 0;
  const StepRecord* record = nullptr;
  StepFiles files;
  std::string spend;
  std::string doing;
};

/// Nothing unless the task has one, in a run that is live.
[[nodiscard]] std::optional<LiveStep> live_step_of(const RunFolder& folder, const RunState& state,
                                                   TaskIndex task);

/// Into an open object.
void write_live_step_fields(JsonWriter& json, const LiveStep& step);

}  // namespace tgrun::cli
