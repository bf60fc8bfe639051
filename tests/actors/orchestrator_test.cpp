#include "actors/orchestrator.hpp"

#include "tests/actors/run_fixture.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;

class OrchestratorTest : public RunFixture {
 protected:
  OrchestratorTest() {
    Recorder recorder({}, services.run_clock);
    must(recorder.record(Event{RunCreated{}}));
    must(record_opening(recorder, {.plan = plan}));
    spawn<Orchestrator>(run, recorder.take_state(), RunPolicy{});
  }

  /// Settles, and gives the run's actor of this name.
  caf::actor find(std::string_view name) {
    caf::actor found;
    while (scheduler.has_job() || threads.run_one()) {
      if (!scheduler.has_job()) continue;
      if (caf::actor_cast<caf::local_actor*>(next_actor())->name() == name) found = next_actor();
      scheduler.run_once();
    }
    return found;
  }

  [[nodiscard]] std::size_t logged(std::string_view type) const {
    return static_cast<std::size_t>(std::ranges::count(log->events, type, &Event::type));
  }
};

TEST_F(OrchestratorTest, AWorkerStartsOnlyAfterItsStartIsSynced) {
  while (launcher.running.empty()) ASSERT_TRUE(scheduler.run() > 0 || threads.run_one());
  EXPECT_EQ(log->events.back().type(), "step_started");
  EXPECT_EQ(log->calls.back(), "sync");
  end_process({});
  EXPECT_EQ(log->events.back().as<RunEnded>()->status, RunStatus::done);
}

TEST_F(OrchestratorTest, ACancelEndsTheLogOnlyAfterTheLastProcess) {
  settle();
  link->cancel.request_stop();
  settle();
  EXPECT_TRUE(process_is_told_to_stop());
  EXPECT_EQ(logged("run_ended"), 0);
  end_process({.end = ProcessResult::End::stopped});
  EXPECT_EQ(log->events.back().as<RunEnded>()->status, RunStatus::cancelled);
}

TEST_F(OrchestratorTest, ATaskThatEndsUnaskedIsReplacedOnceItsProcessIsGone) {
  send_exit(find("task"));
  EXPECT_THAT(launcher.commands, ElementsAre("agent"));
  end_process({.end = ProcessResult::End::stopped});
  EXPECT_THAT(launcher.commands, ElementsAre("agent", "agent"));
}

TEST_F(OrchestratorTest, AKilledTaskStopsTheRunAndNothingRunsBesideItsRemains) {
  send_exit(find("task"), caf::exit_reason::kill);
  EXPECT_THAT(launcher.commands, ElementsAre("agent"));
  EXPECT_EQ(logged("run_ended"), 0);
  EXPECT_EQ(run->completion->outcome.error().message, "internal error: an actor of task t crashed");
}

}  // namespace
}  // namespace tgrun::testing
