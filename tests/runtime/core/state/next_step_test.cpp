#include <gmock/gmock.h>

#include "tests/support/dry_run.hpp"

namespace tgrun::testing {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view plan = R"(
worker: [codex, claude]
tasks:
  - {id: a, prompt: p, validation: [{run: one}, {run: two, timeout: 5s}]}
  - {id: b, deps: a, run: x}
  - {id: c, deps: b, run: x}
  - {id: free, run: x}
)";

TEST(NextStep, AnAttemptIsCheckpointExecutorEachCheckAndReview) {
  DryRun run(plan);
  EXPECT_EQ(run.advance("a"), "checkpoint");
  for (const char* next : {"executor", "gate", "gate", "reviewer"}) EXPECT_EQ(run.play("a", {green}), next);
  EXPECT_EQ(run.play("a", {passed}), "done");
  EXPECT_TRUE(run.state().verified(run.index("a")));
  EXPECT_EQ(run.play("b", {green}), "done");
  EXPECT_FALSE(run.state().verified(run.index("b")));
}

TEST(NextStep, RedGateSpendsNoReviewerAndFeedsTheNextWorker) {
  DryRun run(plan);
  EXPECT_EQ(run.play("a", {green, green, red, green}), "executor");
  const auto order = std::get<ExecutorOrder>(order_for(run.state(), run.index("a"), 0));
  EXPECT_EQ(order.dispatch.attempt, 2);
  EXPECT_EQ(order.worker.name, "claude");
  EXPECT_EQ(order.dispatch.feedback,
            "Attempt 1 failed: the check `one` exited with status 1\n\nIts output:\nit broke\n");
}

TEST(NextStep, AfterTheLastAttemptTheTaskFailsAndBlocksAllThatDependsOnIt) {
  DryRun run(plan);
  run.play("a", {green, red});
  run.play("a", {green, {.exit = {.timed_out = true}}});
  EXPECT_EQ(run.play("a", {green, green, green, green, refused}), "failed");
  EXPECT_EQ(run.task("a").cause, "the reviewer claude said FAIL: no tests");
  EXPECT_EQ(run.status("b"), "blocked");
  EXPECT_EQ(run.status("c"), "blocked");
  EXPECT_EQ(run.status("free"), "pending");
}

TEST(NextStep, WithoutAVerdictTwoMoreReviewersAreAskedAndAResumeAsksAgain) {
  DryRun run(plan);
  EXPECT_EQ(run.play("a", {green, green, green, green, green, red}), "reviewer");
  EXPECT_EQ(run.play("a", {green}), "failed");
  run.resume(plan);
  EXPECT_EQ(run.advance("a"), "reviewer");
  EXPECT_EQ(run.play("a", {passed}), "done");
  EXPECT_EQ(run.task("a").attempts.size(), 1);
}

TEST(NextStep, LostStepsChargeNoAttemptButFiveInARowFailTheTask) {
  DryRun run(plan);
  run.play("a", {green});
  for (int i = 0; i < 4; ++i) EXPECT_EQ(run.lose("a"), "executor");
  run.play("a", {green});
  for (int i = 0; i < 4; ++i) EXPECT_EQ(run.lose("a"), "gate");
  EXPECT_EQ(run.lose("a"), "failed");
  run.resume(plan);
  EXPECT_EQ(run.advance("a"), "gate");
  EXPECT_EQ(run.task("a").attempts.size(), 1);
}

TEST(NextStep, WorkersAndChecksHaveATimeoutAndCommandsHaveNone) {
  DryRun run(plan);
  const auto timeout = [&](const char* id) {
    const TaskOrder order = order_for(run.state(), run.index(id), 0);
    const auto* gate = std::get_if<GateOrder>(&order);
    return (gate != nullptr ? gate->dispatch_for(gate->checks.at(gate->position)) : dispatch_of(order))
        .timeout;
  };
  run.advance("free");
  EXPECT_EQ(timeout("free"), std::nullopt);
  for (const Duration expected : {Duration(30min), Duration(30min), Duration(5s), Duration(30min)}) {
    run.play("a", {green});
    EXPECT_EQ(timeout("a"), expected);
  }
}

TEST(Spend, CountsFailedAttemptsAndIsUnknownIfAnyPartIs) {
  DryRun run(plan);
  EXPECT_EQ(run.state().spend().cost_usd(), std::nullopt);
  const Usage usage{10, 20, 30, 0.25};
  run.play("a", {green, {.exit = {.code = 1}, .usage = usage}, green, {.usage = usage}, green, green});
  EXPECT_EQ(run.state().spend().cost_usd(), 0.5);
  run.play("a", {passed});
  EXPECT_EQ(run.state().spend().cost_usd(), std::nullopt);
  EXPECT_EQ(run.state().spend().reported().value().cost_usd, 0.5);
  EXPECT_EQ(run.state().spend().reported().value().output_tokens, 60);
}

}  // namespace
}  // namespace tgrun::testing
