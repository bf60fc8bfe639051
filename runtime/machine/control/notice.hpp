#pragma once

#include <string_view>

#include "messages/events.hpp"
#include "runtime/machine/process/launcher.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// Whether the plan's `notify` command hears of it: the run has ended, a task has failed, or a person is
/// needed.
[[nodiscard]] bool is_notable(const Event& event);

/// Runs that command with the event on its standard input, and waits for it. The error says how it failed.
/// `fan_out` is the one that the event's task is an item of, if any.
[[nodiscard]] Result<> give_notice(const Event& event, std::string_view fan_out, const Plan& plan,
                                   const RunFolder& folder, Launcher& launcher, const StopTokens& stop);

}  // namespace tgrun
