#pragma once

#include "runtime/core/control/state.hpp"

namespace tgrun::control {

/// False while a fan-out has yet to take its items. Tasks that are at work go on, and no other starts.
[[nodiscard]] bool keep_lists_current(State& state);

void take(State& state, const ListReport& report);

}  // namespace tgrun::control
