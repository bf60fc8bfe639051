#pragma once

#include "runtime/machine/process/sandbox.hpp"
#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/workspace/workspace.hpp"

namespace tgrun {

/// Whether the plan asks for this step to be sandboxed: by default all that a prompt task runs, and any
/// reviewer.
[[nodiscard]] bool wants_sandbox(const Dispatch& dispatch);

/// What a step, or the setup before it, may see and change.
[[nodiscard]] Result<Sandbox> confine(const Dispatch& dispatch, const RunFolder& folder,
                                      const StepPaths& paths, const WorkerSpec* worker,
                                      Environment& environment, bool is_setup);

/// Whether steps get a sandbox. A plan that requires one fails without it; any other gets `warn` called.
[[nodiscard]] Result<bool> settle_sandbox(const Plan& plan, const std::function<Result<>()>& probe,
                                          const std::function<void(const std::string&)>& warn);

}  // namespace tgrun
