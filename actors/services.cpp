#include "actors/services.hpp"

#include <random>

#include <fmt/format.h>

#include "actors/actor.hpp"
#include "runtime/base/concurrency/thread_pool.hpp"
#include "runtime/machine/control/control_socket.hpp"
#include "runtime/machine/process/keeper_pool.hpp"
#include "runtime/machine/process/sandbox_way.hpp"
#include "runtime/machine/process/wall_clock.hpp"
#include "runtime/machine/store/log_file.hpp"

namespace tgrun {
namespace {

/// Random from its first character, so that a short prefix names a run.
RunId random_run_id() {
  std::random_device random;
  return fmt::format("{:08x}{:04x}", random(), random() & 0xFFFFU);
}

/// The config is not parsed: that would read a stray caf-application.ini from the user's directory.
struct OwnSystem {
  /// Work stealing, the default, wakes hundreds of times a second while idle. No handler blocks, and a second
  /// thread would only be woken for each message.
  struct Config : caf::actor_system_config {
    Config() {
      set("scheduler.policy", caf::atom("sharing"));
      set("scheduler.max-threads", 1);
      set("scheduler.max-throughput", 64);
    }
  };

  Config config;
  caf::actor_system system{config};
};

std::shared_ptr<caf::actor_system> own_actor_system() {
  const auto owner = on_a_passing_thread([] { return std::make_shared<OwnSystem>(); });
  return {owner, &owner->system};
}

}  // namespace

Result<Services> Services::of_this_machine(caf::actor_system* hosts) {
  constexpr std::size_t max_step_threads = 16;
  const std::shared_ptr<Launcher> launcher = TGRUN_TRY(KeeperPool::create());
  return Services{
      .actors =
          hosts == nullptr ? own_actor_system() : std::shared_ptr<caf::actor_system>(hosts, [](auto*) {}),
      .brief = std::make_shared<ThreadPool>(max_step_threads),
      .disk = std::make_shared<ThreadPool>(1),
      .launcher = launcher,
      .lasting = std::make_shared<ThreadPool>(std::numeric_limits<std::size_t>::max()),
      .clock = wall_clock,
      .run_clock = ForwardClock(),
      .new_run_id = random_run_id,
      .open_log = [](const RunFolder& folder) { return std::make_unique<LogFile>(folder.events()); },
      .open_workspace = [launcher](
                            const WorkspaceRequest& request,
                            Opening& opening) { return tgrun::open_workspace(*launcher, request, opening); },
      .probe_sandbox =
          [launcher](const Path& scratch_file) { return tgrun::probe_sandbox(*launcher, scratch_file); },
      .open_control = ControlSocket::open,
      .open_knowledge = ProjectKnowledge::of};
}

}  // namespace tgrun
