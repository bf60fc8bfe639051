#pragma once

#include <functional>
#include <string>

#include "messages/step_order.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/machine/process/launcher.hpp"

namespace tgrun {

/// Where a step's process runs.
struct Site {
  Path directory;
  Path root;    ///< The tree that the step may change.
  Path caches;  ///< For its build tools. Executors never share them with checks.
  // In worktree isolation.
  Path checkout;                    ///< The user's own, which the step is kept from.
  Path objects;                     ///< The part of the user's repository that the slot's git reads.
  std::vector<Path> all_checkouts;  ///< The user's own, and the repository's other worktrees.
};

/// The files that a run's tasks work on. All calls block, and may come from several threads for different
/// tasks.
class Workspace {
 public:
  /// Runs the plan's `setup`, and says whether it succeeded.
  using RunSetup = std::function<Result<bool>(const Site&)>;

  virtual ~Workspace() = default;

  /// A step that has no process: a checkpoint, a merge or a landing.
  [[nodiscard]] virtual Result<StepResult> perform(const StepOrder& order, const StopTokens& stop) = 0;

  /// Readies the files for a step's process.
  [[nodiscard]] virtual Result<Site> enter(const StepOrder& order, const StopTokens& stop,
                                           const RunSetup& run_setup) = 0;

  /// After the process has exited: takes in what it did to the files, which may fail the step.
  [[nodiscard]] virtual Result<> leave(const StepOrder& order, StepResult& result, bool was_sandboxed) = 0;

  /// In place of `leave`, for a step that came to no result.
  virtual void abandon(const StepOrder& order) = 0;

  /// Writes the git patch of the task's work to `patch`. In worktree isolation that work is the step's
  /// commit.
  [[nodiscard]] virtual Result<> write_changes(const StepOrder& order, const Path& patch,
                                               const StopTokens& stop) = 0;
};

}  // namespace tgrun
