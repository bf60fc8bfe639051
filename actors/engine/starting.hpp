#pragma once

#include <memory>

#include "actors/engine/engine_core.hpp"

namespace tgrun {

/// Vets the request, takes its run up in the log, and hands that to an orchestrator.
[[nodiscard]] Result<std::shared_ptr<RunLink>> start_run(EngineCore& engine, const RunRequest& request);

}  // namespace tgrun
