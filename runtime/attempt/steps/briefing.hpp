#pragma once

#include <optional>

#include "runtime/attempt/prompts/prompts.hpp"
#include "runtime/attempt/steps/step.hpp"

namespace tgrun {

/// The dependencies' reports and the context files.
[[nodiscard]] Result<Briefing> gather_briefing(const StepOrder& order, const RunFolder& folder,
                                               const Site& site);

/// Adds the skills and memories for an executor, and gives the news of that if there are any.
[[nodiscard]] std::optional<StepBriefed> add_lore(const StepOrder& order, const StepSetting& setting,
                                                  Briefing& briefing);

/// The executor's report, as its reviewer is given it.
[[nodiscard]] Result<std::string> read_claim(const StepOrder& order, const RunFolder& folder);

}  // namespace tgrun
