#pragma once

#include "messages/plan.hpp"
#include "runtime/machine/process/slurm/slurm.hpp"

namespace tgrun {

/// Finds what would fail the plan's jobs before any is submitted: resources that Slurm refuses, and on the
/// nodes that are free now, a path that is not shared or a sandbox that does not work.
[[nodiscard]] Result<> survey_cluster(const Slurm& slurm, const Plan& plan, bool has_sandbox);

/// The socket by which this machine proves its users to Slurm.
[[nodiscard]] Result<Path> credentials_socket(const Slurm& slurm);

}  // namespace tgrun
