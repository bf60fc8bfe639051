#pragma once

#include <string>

#include "runtime/attempt/memory/project_knowledge.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun::cli {

/// The tasks that a run in this state would start, in the order of `-j1`, with what each would be told.
[[nodiscard]] std::string dry_run_view(const RunState& state, const ProjectKnowledge& knowledge);
[[nodiscard]] std::string dry_run_json(const RunState& state, const ProjectKnowledge& knowledge);

}  // namespace tgrun::cli
