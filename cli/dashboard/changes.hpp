#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun::cli {

/// A patch for each file, whole but for the bytes of a binary one.
using FilePatches = std::vector<std::string>;

/// Where a task's changes are to be had. It holds no state of the run, so reading them keeps nobody waiting.
struct ChangeSource {
  RunFolder folder;
  std::string task;
  Path stored;  ///< A step's diff. Without one, the repository is asked for the task's whole work.

  [[nodiscard]] static std::optional<ChangeSource> of_task(const RunFolder& folder, const RunState& state,
                                                           TaskIndex task);
  [[nodiscard]] static std::optional<ChangeSource> of_step(const RunFolder& folder, const std::string& task,
                                                           const StepRecord& step);

  [[nodiscard]] Result<FilePatches> read() const;
};

}  // namespace tgrun::cli
