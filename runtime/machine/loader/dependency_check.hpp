#pragma once

#include "runtime/machine/loader/task_reader.hpp"

namespace tgrun {

/// Reports ids used twice, dependencies that do not exist, and cycles.
void check_dependencies(const Plan& plan, const PerTask<TaskLocations>& places, Diagnostics& diagnostics);

/// Warns of a `#dep` or `#12` that YAML took for a comment, and so cut from its prompt.
void check_swallowed_references(const Plan& plan, const PerTask<TaskLocations>& places,
                                std::string_view source, Diagnostics& diagnostics);

}  // namespace tgrun
