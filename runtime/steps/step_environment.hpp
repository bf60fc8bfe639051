#pragma once

#include "messages/step_order.hpp"
#include "runtime/process/environment.hpp"
#include "runtime/store/run_folder.hpp"

namespace tgrun {

/// The engine's own environment, then the TGRUN_ variables, then `env` of the plan, the task and the worker.
[[nodiscard]] Result<Environment> step_environment(const StepOrder& order, const RunFolder& folder,
                                                   std::span<const Variable> worker_env);

}  // namespace tgrun
