#pragma once

#include <string>

#include "runtime/core/state/run_state.hpp"

namespace tgrun::cli {

/// The run's evidence as the text of a pull request. Text of the plan and of models is set as code, so it can
/// neither link, mention nor format.
[[nodiscard]] std::string markdown_report(const RunState& state);

}  // namespace tgrun::cli
