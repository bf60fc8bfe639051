#pragma once

#include <string>

#include "messages/callbacks.hpp"
#include "messages/plan_outline.hpp"
#include "messages/steering.hpp"
#include "runtime/machine/loader/roster.hpp"

namespace tgrun {

// Plans of an embedding program.

/// As the text of a plan, so that the one loader checks it and fills in its defaults. Each task has a line.
[[nodiscard]] Result<std::string> outline_json(const PlanOutline& outline);

/// JSON has no words for infinity, so the log could not hold it.
[[nodiscard]] Result<> check_budget(std::optional<double> usd);

/// Makes the callbacks names that a plan can use. They take the place of any that the roster has.
[[nodiscard]] Result<> enrol(const Callbacks& callbacks, Roster& roster);

/// For a plan that was put together by hand: refuses what would damage the store.
[[nodiscard]] Result<> check_storable(const Plan& plan);
/// The same for a steering, whose free text is repaired.
[[nodiscard]] Result<> make_storable(Steering& steering);

/// Refuses a task that names a callback which is not there.
[[nodiscard]] Result<> check_callbacks(const Plan& plan, const Callbacks& callbacks);

}  // namespace tgrun
