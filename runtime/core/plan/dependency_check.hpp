#pragma once

#include "runtime/core/plan/fields.hpp"

namespace tgrun {

/// Where a task's parts stand in the file, for the checks that need all tasks.
struct TaskLocations {
  SourceLocation id;
  Field deps;
  Field prompt;
  Field for_each;
};

/// Reports ids used twice, dependencies that do not exist, and cycles.
void check_dependencies(const Plan& plan, const PerTask<TaskLocations>& locations, Diagnostics& diagnostics);

/// Warns of a `#dep` or `#12` that YAML took for a comment, and so cut from its prompt.
void check_commented_references(const Plan& plan, const PerTask<TaskLocations>& locations,
                                std::string_view source, Diagnostics& diagnostics);

}  // namespace tgrun
