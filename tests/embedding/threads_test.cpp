#include <atomic>

#include <caf/all.hpp>

#include "host.hpp"

namespace tgrun::testing {
namespace {

/// Everything at once on real threads, above all for ThreadSanitizer to watch.
class Threads : public Host {
 protected:
  Threads() {
    options.callbacks.executors["own"] = [](const Job& job) {
      job.report_usage({.cost_usd = 0.01});
      return "done";
    };
    options.callbacks.gates["green"] = [](const Job& /*job*/) { return "fine"; };
    options.callbacks.reviewers["judge"] = [](const Job& /*job*/) {
      return Verdict{Outcome::pass, "I saw it"};
    };
  }

  /// Three runs side by side, each paused, read and cancelled on its way, and then resumed.
  void run_a_crowd() {
    std::string yaml =
        "workers: {script: {run: 'sleep 0.15; echo done'}}\nreviewer: judge\n"
        "validation: [{run: 'true'}, {call: green}]\ntasks:\n";
    for (int task = 0; task < 12; ++task) {
      const std::array work{"run: echo", "prompt: x, worker: own", "prompt: x, worker: script"};
      yaml += "  t" + std::to_string(task) + ": {" + work.at(static_cast<std::size_t>(task % 3)) + "}\n";
    }
    const auto plan = plan_of(yaml);
    std::atomic<int> done = 0;
    const Subscriber count = on([&](const Event& /*event*/, const TaskDone& /*body*/) { ++done; });
    const auto own_a_run = [&] {
      const tgrun::Run first = must(engine().start({.plan = plan, .subscriber = count}));
      await([&] { return status_of(first, "t1") == TaskStatus::done; });
      std::ignore = first.steer({Steering::Verb::pause});
      std::ignore = first.steer({Steering::Verb::resume});
      first.cancel();
      must(first.wait());
      const tgrun::Run second = must(engine().start({.resume = first.id(), .subscriber = count}));
      EXPECT_EQ(must(second.wait()).status(), RunStatus::done);
    };
    std::array owners{std::jthread(own_a_run), std::jthread(own_a_run), std::jthread(own_a_run)};
    for (std::jthread& owner : owners) owner.join();
    EXPECT_EQ(done, 36);
  }
};

TEST_F(Threads, EachTaskIsDoneOnceOnTheEnginesOwnScheduler) {
  run_a_crowd();
}

TEST_F(Threads, EachTaskIsDoneOnceOnAHostsFourThreads) {
  caf::actor_system_config config;
  config.set("scheduler.policy", caf::atom("sharing")).set("scheduler.max-threads", 4);
  caf::actor_system actors(config);
  options.actor_system = &actors;
  run_a_crowd();
  destroy_engine();
}

}  // namespace
}  // namespace tgrun::testing
