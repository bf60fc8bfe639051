#pragma once

#include <memory>

namespace caf {
class actor_system;
}

namespace tgrun {

/// An actor system for tgrun's actors alone. They take turns, mostly on the thread that hears a process
/// end, so that the next step starts without a thread having to wake.
[[nodiscard]] std::shared_ptr<caf::actor_system> own_actor_system();

}  // namespace tgrun
