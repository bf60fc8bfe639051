#pragma once

#include <memory>

#include "cli/run_choice.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/machine/process/keeper_pool.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun::cli {

/// The repository of a run in worktree isolation, for a command that works on its result. The run may be
/// live.
struct RunRepository {
  std::unique_ptr<KeeperPool> launcher;
  std::unique_ptr<TemporaryFile> scratch;
  Repository repository;

  [[nodiscard]] static Result<RunRepository> of(const ChosenRun& run);
};

/// Where the run's work is and how to take it.
[[nodiscard]] Result<std::string> describe_whereabouts(const ChosenRun& run);

/// Brings the run's result into the user's checkout, or onto a new branch, says what it did, and gives the
/// exit status.
[[nodiscard]] Result<int> apply_run(const ChosenRun& run, const std::string& branch, bool json);

}  // namespace tgrun::cli
