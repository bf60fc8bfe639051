#pragma once

// For a host that has actors of its own, installed as <tgrun/caf.hpp>.

#include <caf/actor.hpp>
#include <caf/allowed_unsafe_message_type.hpp>

#include "actors/engine/run.hpp"

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(tgrun::Event)

namespace tgrun {

/// A subscriber that sends each `Event` to the actor, as a message.
[[nodiscard]] Subscriber send_to(caf::actor receiver);

/// The actor's exit, for whatever reason, cancels the run. The run's end does nothing to the actor.
void link(const Run& run, const caf::actor& owner);

}  // namespace tgrun
