#include <gmock/gmock.h>

#include "runtime/core/state/metrics.hpp"
#include "tests/support/dry_run.hpp"

namespace tgrun::testing {
namespace {

using enum Steering::Verb;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view diamond =
    "tasks: {a: {run: x}, b: {run: x}, both: {deps: [a, b], run: x}, last: {deps: both, run: x}}";
constexpr std::string_view to_approve = "tasks: {a: {run: x, approve: true, validation: {run: check}}}";

TEST(Steer, ATaskStaysHeldUntilAllThatHoldsItIsRetried) {
  DryRun run(diamond);
  ASSERT_EQ(run.play("a", {red}), "failed");
  EXPECT_EQ(run.steer({skip, "b"}), "taken");
  EXPECT_EQ(run.status("last"), "skipped");
  EXPECT_THAT(run.steer({retry, "last"}), HasSubstr(R"(skipped with "b"; retry that one)"));
  EXPECT_EQ(run.steer({retry, "b"}), "taken");
  EXPECT_EQ(run.status("last"), "blocked");
  EXPECT_EQ(run.steer({retry, "a"}), "taken");
  EXPECT_EQ(run.status("last"), "pending");
}

TEST(Steer, APauseThatNamesATaskIsRefusedAndPausesNothing) {
  DryRun run(diamond);
  EXPECT_THAT(run.steer({pause, "a"}), HasSubstr("for the whole run"));
  EXPECT_FALSE(run.state().is_paused);
}

TEST(Steer, ASkipACancelAndAPauseOutlastAResume) {
  DryRun run(diamond);
  for (const Steering& steering : {Steering{cancel, "a"}, Steering{pause}})
    ASSERT_EQ(run.steer(steering), "taken");
  run.resume(diamond);
  EXPECT_EQ(run.status("a"), "failed");
  EXPECT_TRUE(run.state().is_paused);
  EXPECT_EQ(run.steer({skip, "b"}), "taken");
  run.resume(diamond);
  EXPECT_EQ(run.status("both"), "skipped");
}

TEST(Steer, ARetryEndsTheWaitOfADependantThatHadNotBegun) {
  DryRun run("{worker: claude, tasks: {a: {run: x}, b: {deps: a, prompt: x}, other: {prompt: x}}}");
  run.play("a", {green});
  run.play("other", {green});
  const DispatchId dispatch = run.task("other").running_step()->dispatch;
  must(run.record({StepLost{Role::executor, dispatch, {Fault::Kind::provider}}, "other", 1}));
  must(run.record({TaskWaiting{"claude"}, "b"}));
  EXPECT_EQ(run.steer({retry, "a"}), "taken");
  EXPECT_EQ(run.status("b"), "pending");
}

TEST(Steer, ApprovalIsNoWayRoundTheGate) {
  DryRun run(to_approve);
  EXPECT_THAT(run.steer({approve, "a"}), HasSubstr("does not wait for approval"));
  EXPECT_EQ(run.play("a", {green}), "gate");
  EXPECT_THAT(run.steer({approve, "a"}), HasSubstr("does not wait for approval"));
  EXPECT_FALSE(run.record({AttemptApproved{run.task("a").contract.text()}, "a", 1}));
  EXPECT_EQ(run.play("a", {green}), "waiting");
  EXPECT_THAT(run.record({TaskDone{run.task("a").contract.text(), true}, "a", 1}).error().message,
              HasSubstr("nobody has approved it"));
  EXPECT_EQ(run.steer({approve, "a"}), "taken");
  EXPECT_EQ(run.advance("a"), "done");
}

TEST(Steer, ACancelTakesAnApprovalBack) {
  DryRun run(to_approve);
  run.play("a", {green, green});
  for (const auto verb : {approve, cancel, retry}) ASSERT_EQ(run.steer({verb, "a"}), "taken");
  EXPECT_EQ(run.advance("a"), "waiting");
}

TEST(Steer, NewChecksNeedANewApproval) {
  DryRun run(to_approve);
  run.play("a", {green, green});
  run.steer({approve, "a"});
  run.resume("tasks: {a: {run: x, approve: true, validation: {run: stricter}}}");
  EXPECT_EQ(run.play("a", {green}), "waiting");
}

TEST(Metrics, MatchFiguresWorkedOutByHandAndLeaveOutTheNightBeforeAResume) {
  DryRun run(diamond);
  run.advance("a");
  run.advance("b");
  run.let_pass(2s);
  run.play("a", {green});
  run.let_pass(3s);
  run.play("b", {green});
  run.advance("both");
  run.let_pass(8h);
  run.resume(diamond);
  run.advance("both");
  run.let_pass(3s);
  run.play("both", {green});

  const Metrics metrics = Metrics::of(run.state());
  EXPECT_EQ(metrics.wall, 8s);
  EXPECT_EQ(metrics.work, 10s);
  EXPECT_EQ(metrics.agent, 0s);
  EXPECT_EQ(metrics.parallelism(), 1.25);
  EXPECT_THAT(metrics.critical_path, ElementsAre(run.index("b"), run.index("both")));
  EXPECT_EQ(metrics.critical_work, 8s);
}

}  // namespace

}  // namespace tgrun::testing
