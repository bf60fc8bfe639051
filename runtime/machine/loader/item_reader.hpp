#pragma once

#include <optional>

#include "messages/plan.hpp"
#include "runtime/core/plan/dependency_check.hpp"
#include "runtime/core/plan/fields.hpp"

namespace tgrun {

/// The `for_each` of a task that is read but for this.
[[nodiscard]] std::optional<ForEach> read_for_each(const Field& field, const TaskSpec& task,
                                                   const Plan& plan);

/// Appends the tasks of the items that the new fan-outs spell out. It comes last, so that they have all that
/// the loader has settled for their fan-out.
void add_written_items(Plan& plan, const PerTask<TaskLocations>& locations);

}  // namespace tgrun
