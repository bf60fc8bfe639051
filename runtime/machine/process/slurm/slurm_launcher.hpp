#pragma once

#include "runtime/base/concurrency/background.hpp"
#include "runtime/machine/process/slurm/slurm.hpp"

namespace tgrun {

/// Launches a step as a job, whose command is a keeper on the node. All else, such as git, stays on this
/// machine.
///
/// srun is an ordinary process under a keeper here, so Slurm does the queueing and carries the few bytes that
/// the two keepers exchange. The step's output goes straight to the shared store, and its time-out starts on
/// the node.
class SlurmLauncher final : public Launcher {
 public:
  /// Each job takes one of `threads` for as long as it lasts.
  SlurmLauncher(Slurm slurm, Background& threads, Path keeper)
      : slurm_(std::move(slurm)), threads_(&threads), keeper_(std::move(keeper)) {}

  void launch(const ProcessSpec& spec, const StopTokens& stop, Done done) override;

 private:
  Slurm slurm_;
  Background* threads_;
  Path keeper_;
};

}  // namespace tgrun
