#include <future>

#include <caf/all.hpp>
#include <tgrun/caf.hpp>

#include "host.hpp"

namespace tgrun::testing {
namespace {

struct Owner : caf::event_based_actor {
  using event_based_actor::event_based_actor;

  caf::behavior make_behavior() override {
    return {[this](const Event& event) {
      if (event.as<TaskDone>() != nullptr) quit();
    }};
  }
};

class HostsActors : public Host {
 protected:
  HostsActors() { options.actor_system = &system; }
  ~HostsActors() override { destroy_engine(); }

  caf::actor_system_config config;
  caf::actor_system system{config};
};

TEST_F(HostsActors, AnActorTakesEventsAsMessagesAndItsExitCancelsTheRun) {
  const auto owner = system.spawn<Owner>();
  const tgrun::Run live =
      start("tasks: {a: {run: 'true', approve: true}, b: {run: sleep 600}}", send_to(owner));
  link(live, owner);
  await([&] { return status_of(live, "a") == TaskStatus::waiting; });
  EXPECT_GT(system.registry().running(), 2U);
  must(live.steer({Steering::Verb::approve, "a"}));
  EXPECT_EQ(must(live.wait()).status(), RunStatus::cancelled);

  const tgrun::Run late = start("tasks: {b: {run: sleep 600}}");
  link(late, owner);
  EXPECT_EQ(must(late.wait()).status(), RunStatus::cancelled);
}

TEST_F(HostsActors, TheEndOfARunLeavesItsOwnerAliveAndHoldingNothingOfIt) {
  const caf::scoped_actor owner(system);
  const Path home = options.store.home();
  {
    const tgrun::Run live = start("tasks: {a: {run: 'false'}}");
    link(live, caf::actor_cast<caf::actor>(owner));
    EXPECT_EQ(must(live.wait()).status(), RunStatus::failed);
  }
  destroy_engine();
  options.store = Storage(work);
  await([&] { return system.registry().running() == 1 && !exists(home); });
}

}  // namespace
}  // namespace tgrun::testing
