#pragma once

#include "messages/callbacks.hpp"
#include "messages/steering.hpp"
#include "runtime/machine/loader/roster.hpp"

namespace tgrun {

// Plans of an embedding program.

/// Makes the callbacks names that a plan can use. They replace any that the roster has.
[[nodiscard]] Result<> register_callbacks(const Callbacks& callbacks, Roster& roster);

/// Repairs its free text, and checks any tasks that it adds.
[[nodiscard]] Result<> make_storable(Steering& steering);

/// Refuses a task that names a callback which is not there.
[[nodiscard]] Result<> check_callbacks(const Plan& plan, const Callbacks& callbacks);

}  // namespace tgrun
