#pragma once

#include <vector>

#include "messages/plan.hpp"
#include "runtime/core/plan/dependency_check.hpp"
#include "runtime/core/plan/fields.hpp"
#include "runtime/machine/loader/plan_loader.hpp"

namespace tgrun {

/// The plan's `inputs`, with the values that the options give, and else with their defaults.
[[nodiscard]] std::vector<Input> read_inputs(const Field& field, const LoadOptions& options,
                                             Diagnostics& diagnostics);

/// Reports each `${name}` that would stay as it is by mistake, and fills the inputs into the new tasks. Those
/// of a fan-out are filled into its items.
void fill_tasks(Plan& plan, const PerTask<TaskLocations>& locations, Diagnostics& diagnostics);

/// The same for the plan's own keys.
void fill_plan(Plan& plan, const Fields& fields, bool is_from_model, Diagnostics& diagnostics);

}  // namespace tgrun
