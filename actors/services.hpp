#pragma once

#include <functional>
#include <memory>

#include "runtime/attempt/memory/project_knowledge.hpp"
#include "runtime/base/concurrency/background.hpp"
#include "runtime/core/state/recorder.hpp"
#include "runtime/machine/control/steering_inbox.hpp"
#include "runtime/machine/process/launcher.hpp"
#include "runtime/machine/store/event_log.hpp"
#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/workspace/open_workspace.hpp"

namespace caf {
class actor_system;
}

namespace tgrun {

/// All that an engine takes from the world. A simulator hands in its own, and the same actors run on them.
struct Services {
  // Destroyed from the bottom up: threads that hold actor handles end before the actor system does.
  std::shared_ptr<caf::actor_system> actors;
  std::shared_ptr<Background> brief;  ///< For what a step does before and after its process.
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
  std::function<Result<std::shared_ptr<void>>(const RunFolder&, std::shared_ptr<SteeringInbox>)> open_control;

  /// The skills and the memory for a run of this plan. Without it, there are none.
  std::function<std::shared_ptr<const ProjectKnowledge>(const Store&, const Plan&, ProjectKnowledge::Warn)>
      open_knowledge;

  /// The real ones, with an actor system of their own unless the host has one.
  [[nodiscard]] static Result<Services> of_this_machine(caf::actor_system* hosts);
};

}  // namespace tgrun
