#pragma once

#include <functional>

#include "messages/engine_results.hpp"
#include "messages/plan.hpp"
#include "runtime/machine/process/launcher.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// Runs the plan's setup and each of its gates on the files as they are, where and as a run would. No worker
/// starts. `folder` stands in for a run's.
[[nodiscard]] Result<> rehearse(const std::shared_ptr<const Plan>& plan, Launcher& launcher,
                                const RunFolder& folder, const std::function<void(Symptom)>& tell);

}  // namespace tgrun
