#include "actors/executor.hpp"

#include "tests/actors/actor_fixture.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;

class ExecutorTest : public ActorFixture {
 protected:
  void start() { send(executor, ExecutorOrder{dispatch(Role::executor), {"agent"}}); }

  ExecutorHandle executor = spawn<Executor>(context, owner<Executor::Owner>());
};

TEST_F(ExecutorTest, NoHandlerTouchesTheFilesOrLaunches) {
  tell(executor, ExecutorOrder{dispatch(Role::executor), {"agent"}});
  scheduler.run();
  EXPECT_TRUE(workspace->notes.empty() && launcher.commands.empty() && list_folder(scratch.root()).empty());
  settle();
  EXPECT_THAT(launcher.commands, ElementsAre("agent"));
}

TEST_F(ExecutorTest, ItKeepsTheReportAndTakesTheWorkIn) {
  start();
  end_process({}, "all done\n");
  EXPECT_EQ(outcome<ExecutorResult>().commit, "work");
  EXPECT_EQ(read_file(context->folder.report("t")), "all done\n");
  EXPECT_THAT(workspace->notes, ElementsAre("lease", "release"));
  EXPECT_TRUE(is_down(executor));
}

TEST_F(ExecutorTest, AnExitEndsItsProcessAndItReportsOnlyAfterThat) {
  start();
  send_exit(executor);
  EXPECT_TRUE(process_is_told_to_stop());
  EXPECT_TRUE(heard<Report<ExecutorResult>>().empty());
  end_process({.end = ProcessResult::End::stopped});
  EXPECT_EQ(std::get<Fault>(heard<Report<ExecutorResult>>().at(0).end).cause, "agent was told to stop");
  EXPECT_THAT(workspace->notes, ElementsAre("lease", "save", "release"));
  EXPECT_TRUE(is_down(executor));
}

TEST_F(ExecutorTest, AKillEndsItsProcessToo) {
  start();
  send_exit(executor, caf::exit_reason::kill);
  EXPECT_TRUE(process_is_told_to_stop());
}

TEST_F(ExecutorTest, AnEndDuringALookIsJudgedAfterIt) {
  start();
  scheduler.trigger_timeouts();
  scheduler.run();
  std::exchange(launcher.running, {}).front().done({});
  scheduler.run();
  EXPECT_EQ(threads.jobs.size(), 1);
  settle();
  EXPECT_TRUE(outcome<ExecutorResult>().completed.succeeded());
}

TEST_F(ExecutorTest, ACallbackAsksByTheSameRuleAndItsLastUsageCounts) {
  auto own = std::make_shared<Plan>(*plan);
  own->workers = {{.name = "agent", .kind = WorkerKind::callback}};
  plan = own;
  callbacks.executors["agent"] = [](const Job& job) {
    for (const double cost : {1.0, 2.0}) job.report_usage({.cost_usd = cost});
    return "BLOCKED: which one?";
  };
  start();
  EXPECT_EQ(outcome<ExecutorResult>().question, "which one?");
  EXPECT_EQ(heard<Report<ExecutorResult>>().at(0).usage, Usage{.cost_usd = 2});
}

}  // namespace
}  // namespace tgrun::testing
