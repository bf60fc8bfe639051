#include <algorithm>
#include <atomic>
#include <set>

#include "host.hpp"

namespace tgrun::testing {
namespace {

/// Each task notes its start, and ends when the test lets it.
class Sharing : public Host {
 protected:
  Sharing() {
    options.callbacks.executors["w"] = [this](const Job& job) {
      change([&] { running_.insert(job.task->id); });
      await([&] { return job.stop.stop_requested() || !running().contains(job.task->id); });
      return "";
    };
  }
  ~Sharing() override { destroy_engine(); }

  tgrun::Run start_tasks(char letter, int count) {
    PlanOutline outline{.workdir = work, .worker = "w", .validation = {{.run = "true"}}};
    for (int i = 0; i < count; ++i)
      outline.tasks.push_back({.id = letter + std::to_string(i), .prompt = "x", .require_review = false});
    return must(engine().start({.plan = must(engine().make_plan(outline))}));
  }

  std::set<std::string> running() {
    const std::scoped_lock lock(mutex_);
    return running_;
  }

  void end(const std::string& task) {
    change([&] { running_.erase(task); });
  }
  void await_running(const std::set<std::string>& tasks) {
    await([&] { return running() == tasks; });
  }

  /// A steering is answered only after the run has asked for its workers.
  static void await_orchestrator(const tgrun::Run& run) { EXPECT_FALSE(run.steer({Steering::Verb::resume})); }

 private:
  void change(const std::function<void()>& how) {
    const std::scoped_lock lock(mutex_);
    how();
  }

  std::mutex mutex_;
  std::set<std::string> running_;
};

TEST_F(Sharing, AFreedPlaceGoesToTheRunThatHoldsFewest) {
  start_tasks('a', 9);
  await_running({"a0", "a1", "a2", "a3"});
  await_orchestrator(start_tasks('b', 3));
  end("a0");
  await_running({"b0", "a1", "a2", "a3"});
  end("a1");
  await_running({"b0", "b1", "a2", "a3"});
  end("a2");
  await_running({"b0", "b1", "a4", "a3"});
  end("b0");
  await_running({"b2", "b1", "a4", "a3"});
  end("b1");
  await_running({"b2", "a5", "a4", "a3"});
}

TEST_F(Sharing, ARunThatIsPausedOrCancelledKeepsNoPlaceFromTheOthers) {
  options.max_workers = 1;
  const tgrun::Run paused = start_tasks('a', 1);
  await_running({"a0"});
  const tgrun::Run cancelled = start_tasks('b', 1);
  await_orchestrator(cancelled);
  start_tasks('c', 1);
  cancelled.cancel();
  EXPECT_EQ(must(cancelled.wait()).status(), RunStatus::cancelled);
  must(paused.steer({Steering::Verb::pause}));
  end("a0");
  await_running({"c0"});
  must(paused.steer({Steering::Verb::resume}));
  EXPECT_FALSE(paused.wait_for(Duration(50)));
  end("c0");
  EXPECT_EQ(must(paused.wait()).status(), RunStatus::done);
}

TEST_F(Sharing, NoTwoRunningStepsOfAnyRunsHaveOneSlot) {
  const std::string plan =
      "tasks: {a: {run: 'mkdir slot$TGRUN_SLOT && until test -e slot0 -a -e slot1; do sleep 0.01; done'}}";
  const tgrun::Run first = start(plan);
  EXPECT_EQ(run(plan).status(), RunStatus::done);
  EXPECT_EQ(must(first.wait()).status(), RunStatus::done);
}

}  // namespace
}  // namespace tgrun::testing
