#pragma once

#include "actors/engine/engine_core.hpp"

namespace tgrun {

/// Finds what is wrong with a request before a run is made, so that it leaves nothing behind.
[[nodiscard]] Result<> check_request(const RunRequest& request, const EngineCore& engine);

/// Finds what would fail the plan on this machine, and says whether its steps get a sandbox. Where
/// only the `submitted` task is to be checked, no executor is needed.
[[nodiscard]] Result<bool> vet(const std::shared_ptr<const Plan>& plan, bool has_budget,
                               const EngineCore& engine, std::string_view submitted = {});

/// The added tasks alone, under the settings of the run's plan, for `vet`.
[[nodiscard]] std::shared_ptr<const Plan> as_part_of(const Plan& plan, const Plan& addition);

}  // namespace tgrun
