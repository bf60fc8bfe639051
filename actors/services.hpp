#pragma once

#include <functional>
#include <memory>

#include "runtime/concurrency/background.hpp"
#include "runtime/context/lore.hpp"
#include "runtime/control/helm.hpp"
#include "runtime/process/launcher.hpp"
#include "runtime/state/recorder.hpp"
#include "runtime/store/event_log.hpp"
#include "runtime/store/run_folder.hpp"
#include "runtime/workspace/open_workspace.hpp"

namespace caf {
class actor_system;
}

namespace tgrun {

/// All that an engine takes from the world. A simulator hands in its own, and the same actors run on them.
struct Services {
  // Destroyed from the bottom up: threads that hold actor handles end before the actor system does.
  std::shared_ptr<caf::actor_system> actors;
  std::shared_ptr<Background> steps;  ///< For the blocking halves of steps.
  std::shared_ptr<Background> disk;   ///< For syncs and snapshots. Its jobs must finish in order.
  std::shared_ptr<Launcher> launcher;
  std::shared_ptr<Background> lasting;  ///< For what may take any time, and so has a thread to itself.
  Clock clock;
  Clock run_clock;  ///< Each run has a copy of its own.
  std::function<RunId()> new_run_id;
  std::function<std::unique_ptr<EventLog>(const RunFolder&)> open_log;
  std::function<Result<std::unique_ptr<Workspace>>(const WorkspaceRequest&, Opening&)> open_workspace;
  std::function<Result<>(const Path& scratch_file)> probe_sandbox;
  /// Lets other processes steer a run, until what it gives is let go.
  std::function<Result<std::shared_ptr<void>>(const RunFolder&, std::shared_ptr<Helm>)> open_control;

  /// The skills and the memory for a run of this plan. Without it, there are none.
  std::function<std::shared_ptr<const Lore>(const Store&, const Plan&, Lore::Warn)> open_lore;

  /// The real ones, with an actor system of their own unless the host has one.
  [[nodiscard]] static Result<Services> of_this_machine(caf::actor_system* hosts);
};

}  // namespace tgrun
