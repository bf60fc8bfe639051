#include "actors/task.hpp"

#include "tests/actors/actor_fixture.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;

class TaskTest : public ActorFixture {
 protected:
  /// Gives the child that takes the order.
  caf::actor execute(std::uint64_t id = 1) {
    settle();
    tell(task, TaskOrder(ExecutorOrder{dispatch(Role::executor, id), {"agent"}}));
    scheduler.run_once();
    caf::actor child = next_actor();
    settle();
    return child;
  }

  [[nodiscard]] StepEnd last_end() const { return heard<StepReport>().back().end; }
  [[nodiscard]] bool ended_normally() const {
    return is_down(task) && !caf::actor_cast<caf::monitorable_actor*>(task)->fail_state();
  }

  LanderHandle lander = spawn<Lander>(context);
  TaskHandle task = spawn<Task>(context, lander, owner<TaskOwner>());
};

TEST_F(TaskTest, ItTakesAnAttemptThroughItsRolesAndKeepsOneGateForAList) {
  send(task, TaskOrder(CheckpointOrder{dispatch(Role::checkpoint)}));
  EXPECT_EQ(std::get<StepFinished>(last_end()).result.output, "start");
  execute(2);
  end_process({});
  for (const std::size_t position : {0U, 1U}) {
    send(task, TaskOrder(GateOrder{
                   dispatch(Role::gate, 3 + position), {{Check{"one"}}, {Check{"two"}}}, position}));
    end_process({});
  }
  send(task, TaskOrder(MergeOrder{dispatch(Role::merge, 5), "work"}));
  EXPECT_THAT(workspace->notes, ElementsAre("lease", "release", "lease", "release", "merge work"));
  EXPECT_EQ(std::get<StepFinished>(last_end()).dispatch, DispatchId{5});
}

TEST_F(TaskTest, OnAStopItWaitsForItsChildsLastReport) {
  execute();
  send_exit(task);
  EXPECT_TRUE(process_is_told_to_stop());
  EXPECT_FALSE(is_down(task));
  end_process({.end = ProcessResult::End::stopped});
  EXPECT_TRUE(std::holds_alternative<StepLost>(last_end()));
  EXPECT_TRUE(ended_normally());
}

TEST_F(TaskTest, AStopDuringALandingStillReportsThatTheTipHasMoved) {
  tell(task, TaskOrder(LandOrder{dispatch(Role::land)}));
  send_exit(task);
  EXPECT_EQ(std::get<StepFinished>(last_end()).role, Role::land);
  EXPECT_TRUE(ended_normally());
}

TEST_F(TaskTest, AChildThatIsSentAnExitLosesItsStepAndAFreshOneRepeatsIt) {
  send_exit(execute(), caf::exit_reason::unknown);
  end_process({.end = ProcessResult::End::stopped});
  EXPECT_TRUE(std::holds_alternative<StepLost>(last_end()));
  execute(2);
  end_process({});
  EXPECT_TRUE(std::holds_alternative<StepFinished>(last_end()));
}

TEST_F(TaskTest, WithoutALastReportItDoesNotEndNormally) {
  send_exit(execute(), caf::exit_reason::kill);
  EXPECT_TRUE(is_down(task) && !ended_normally());
  EXPECT_TRUE(process_is_told_to_stop());
}

TEST_F(TaskTest, ItDoesNotWaitForAChildThatIsKilledDuringAStop) {
  const caf::actor child = execute();
  send_exit(task);
  send_exit(child, caf::exit_reason::kill);
  EXPECT_TRUE(is_down(task) && !ended_normally());
}

TEST_F(TaskTest, ItDoesNotWaitForALanderThatIsGone) {
  send_exit(lander, caf::exit_reason::kill);
  send(task, TaskOrder(LandOrder{dispatch(Role::land)}));
  EXPECT_TRUE(is_down(task) && !ended_normally());
}

}  // namespace
}  // namespace tgrun::testing
