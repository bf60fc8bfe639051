#pragma once

#include <string>

#include "messages/worker_spec.hpp"
#include "runtime/assist/agent/conversation.hpp"

namespace tgrun::agent {

// What the agent tells the model: at the start, and when it goes astray.

/// After so many turns in a row without a new call, the work is given up.
inline constexpr std::size_t max_idle_turns = 5;

[[nodiscard]] std::string instructions_for(Abilities can, bool is_review);

/// Why the latest turn, which calls no tool, is no report, and what to do instead. Empty if it is one.
[[nodiscard]] std::string objection_to_report(const Conversation& conversation, bool was_cut,
                                              bool should_write);

/// Says so in the result of each of the latest turn's calls that was made in vain. True if that is hopeless.
[[nodiscard]] bool warn_of_repeats(Conversation& conversation);

}  // namespace tgrun::agent
