#pragma once

#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/workspace/workspace.hpp"

namespace tgrun {

/// The engine's own environment, then the TGRUN_ variables, then `env` of the plan, the task and the worker.
/// A check or a setup inherits no provider's key, and in a slot no search path leads into the user's
/// checkout.
[[nodiscard]] Result<Environment> step_environment(const Dispatch& dispatch, const RunFolder& folder,
                                                   const StepPaths& paths, const Secrets& secrets,
                                                   const WorkerSpec* worker, bool is_setup = false);

/// The keys that a step of this plan might print.
[[nodiscard]] std::vector<std::string> secret_values(const Plan& plan);

}  // namespace tgrun
