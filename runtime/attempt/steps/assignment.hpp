#pragma once

#include "runtime/attempt/steps/step.hpp"
#include "runtime/attempt/workers/worker.hpp"

namespace tgrun {

/// Fills in what the step's worker may do. For each server that its task grants, it writes a script into the
/// assignment's folder.
[[nodiscard]] Result<> assign(const Dispatch& dispatch, const WorkerSpec& worker,
                              const Environment& environment, Assignment& assignment);

/// Gives an executor `recall` if there is a memory, and `expand` for its dependencies' reports.
[[nodiscard]] Result<> offer_lookups(const Dispatch& dispatch, const StepContext& context,
                                     const WorkerSpec& worker, Assignment& assignment);

/// Whether the step is granted a server with a tool that needs a person's word.
[[nodiscard]] bool may_hold_calls(const Dispatch& dispatch);

/// Whether the grant is met by the worker's own search.
[[nodiscard]] bool is_own_search(const Plan& plan, const WorkerSpec& worker, std::string_view grant);

}  // namespace tgrun
