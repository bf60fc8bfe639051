#pragma once

#include <vector>

#include "messages/engine_results.hpp"
#include "messages/plan.hpp"
#include "runtime/machine/process/launcher.hpp"

namespace tgrun {

/// git, the store and the sandbox. `scratch` is a folder to make in the store.
[[nodiscard]] std::vector<Symptom> examine_machine(Launcher& launcher, const Path& store,
                                                   const Path& scratch);

/// Whether the worker is installed and has a key or a login. It is not started, and nothing is asked of its
/// provider.
[[nodiscard]] Symptom examine_worker(const Plan& plan, const WorkerSpec& worker, bool is_needed,
                                     Launcher& launcher, const Path& scratch);

}  // namespace tgrun
