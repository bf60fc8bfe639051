#include "actors/gate.hpp"

#include "tests/actors/actor_fixture.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;

class GateTest : public ActorFixture {
 protected:
  void start(std::size_t position = 0) { send(gate, GateOrder{dispatch(Role::gate), checks, position}); }
  void next(std::size_t position) { send(gate, NextCheck{dispatch(Role::gate, ++last_id), position}); }

  std::uint64_t last_id = 1;
  std::vector<GateCheck> checks{{Check{.run = "build"}}, {Check{.run = "test"}}};
  GateHandle gate = spawn<Gate>(context, owner<Gate::Owner>());
};

TEST_F(GateTest, ItsChecksShareOneSlotAndEachWaitsForItsOrder) {
  start();
  end_process({});
  EXPECT_THAT(launcher.commands, ElementsAre("build"));
  next(1);
  end_process({.exit = {.code = 1}}, "broken");
  EXPECT_THAT(launcher.commands, ElementsAre("build", "test"));
  EXPECT_EQ(outcome<CheckResult>(1).completed.output, "broken");
  EXPECT_THAT(workspace->notes, ElementsAre("lease", "release"));
  EXPECT_TRUE(is_down(gate));
}

TEST_F(GateTest, ALostCheckIsRepeatedOnWhatThoseBeforeItBuilt) {
  start();
  end_process({});
  next(1);
  end_process({.end = ProcessResult::End::mishap});
  next(1);
  EXPECT_THAT(launcher.commands, ElementsAre("build", "test", "test"));
  EXPECT_EQ(std::ranges::count(workspace->notes, "lease"), 1);
}

TEST_F(GateTest, OneThatTakesOverHalfWayBuildsItsTreeAgain) {
  start(1);
  end_process({});
  EXPECT_THAT(launcher.commands, ElementsAre("build", "test"));
  EXPECT_EQ(heard<Report<CheckResult>>().size(), 1);
}

TEST_F(GateTest, DismissedBetweenTwoChecksItGivesItsSlotBack) {
  start();
  end_process({.exit = {.code = 1}});
  send_exit(gate);
  EXPECT_THAT(workspace->notes, ElementsAre("lease", "release"));
  EXPECT_TRUE(is_down(gate));
}

TEST_F(GateTest, NoWordOfAHoldOutIsReportedBeItACallbacks) {
  callbacks.gates["own"] = [](const Job& /*job*/) { return bad_input("expected 42"); };
  checks = {{Check{.run = "test", .holdout = "/hidden"}},
            {Check{.run = "own", .holdout = "/hidden", .is_callback = true}}};
  start();
  end_process({.exit = {.code = 1}}, "expected 42");
  next(1);
  for (const std::size_t check : {0U, 1U})
    EXPECT_EQ(outcome<CheckResult>(check).for_the_log(), StepResult{.exit = {.code = 1}});
}

}  // namespace
}  // namespace tgrun::testing
