#include <fmt/format.h>
#include <gmock/gmock.h>

#include "runtime/core/schedule/scheduler.hpp"
#include "runtime/core/state/rollback.hpp"
#include "tests/support/dry_run.hpp"

namespace tgrun::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

std::string chain(std::string_view a = "run: x, validation: {run: check}") {
  return fmt::format(
      "tasks: [{{id: a, {}}}, {{id: b, deps: a, run: x}}, {{id: c, deps: b, run: x}}, {{id: free, run: x}}]",
      a);
}

DryRun all_done_but_c() {
  DryRun run(chain());
  run.play("a", {green, green});
  run.play("b", {green});
  run.play("free", {green});
  return run;
}

TEST(Opening, AnInterruptedAttemptGoesOnAtTheStepItWasIn) {
  DryRun run(chain("run: x, validation: [{run: one}, {run: two}]"));
  run.play("a", {green, green});
  for (int kill = 0; kill < 9; ++kill) {
    run.resume(chain("run: x, validation: [{run: one}, {run: two}]"));
    ASSERT_EQ(run.advance("a"), "gate");
    EXPECT_EQ(run.task("a").running_step()->check->run, "two");
  }
  EXPECT_EQ(run.task("a").attempts.size(), 1);
}

TEST(Opening, ChangedWorkReopensTheTaskWithItsDependants) {
  DryRun run = all_done_but_c();
  run.resume(chain("run: y, validation: {run: check}"));
  EXPECT_EQ(run.status("b"), "pending");
  EXPECT_EQ(run.status("free"), "done");
  EXPECT_EQ(run.advance("a"), "executor");
}

TEST(Opening, ChangedChecksOnlyGateAgainAndHoldAllBelowUntilThen) {
  DryRun run = all_done_but_c();
  run.resume(chain("run: x, validation: {run: stricter}"));
  SoleShare engine;
  Scheduler scheduler(run.state(), 4, engine.share);
  const auto grant = scheduler.grant(run.state(), {}).value();
  EXPECT_FALSE(scheduler.grant(run.state(), {}).has_value());
  EXPECT_EQ(run.advance("a"), "gate");
  EXPECT_EQ(run.play("a", {green}), "done");
  scheduler.release(run.state(), grant);
  EXPECT_EQ(scheduler.grant(run.state(), {}).value().task, run.index("c"));
}

TEST(Opening, WorkThatFailsItsNewChecksIsRedoneAndSoIsWhatWasBuiltOnIt) {
  DryRun run = all_done_but_c();
  run.resume(chain("run: x, validation: {run: stricter}"));
  EXPECT_EQ(run.play("a", {red}), "executor");
  EXPECT_EQ(run.status("b"), "pending");
}

TEST(Opening, MendingAWrongCheckDoesNotPayForTheExecutorAgain) {
  DryRun run(chain("run: x, max_attempts: 1, validation: {run: typo}"));
  ASSERT_EQ(run.play("a", {green, red}), "failed");
  run.resume(chain());
  EXPECT_EQ(run.advance("a"), "gate");
  EXPECT_EQ(run.status("c"), "pending");
}

TEST(Opening, RetryReopensOneTaskAndLeavesOtherFailuresAlone) {
  constexpr std::string_view plan =
      "tasks: {a: {run: x}, b: {run: x}, onA: {deps: a, run: x}, onBoth: {deps: [a, b], run: x}}";
  DryRun run(plan);
  run.play("a", {red});
  run.play("b", {red});
  run.resume(plan, {"a"});
  EXPECT_EQ(run.status("a"), "pending");
  EXPECT_EQ(run.status("onA"), "pending");
  EXPECT_EQ(run.status("b"), "failed");
  EXPECT_EQ(run.status("onBoth"), "blocked");
  EXPECT_EQ(run.task("onBoth").cause, "b");
}

TEST(Opening, WhatARemovedTaskCostStaysOnTheBill) {
  DryRun run("worker: claude\ntasks: {a: {prompt: p}}");
  run.play("a", {green, {.usage = Usage{.cost_usd = 2}}});
  run.resume("tasks: {other: {run: x}}");
  EXPECT_EQ(run.state().spend().reported().value().cost_usd, 2);
}

TEST(Rollback, DiscardsAllWorkThatEndedAfterTheCheckpoint) {
  DryRun run("worker: claude\ntasks: {before: {run: x}, a: {prompt: p}, beside: {run: x}}");
  run.play("before", {green});
  run.advance("beside");
  run.play("a", {{.output = "tree"}, green, {.survey = Survey()}, passed});
  run.play("beside", {green});
  const Rollback rollback = must(plan_rollback(run.state(), {"a"}));
  EXPECT_EQ(rollback.checkpoint, "tree");
  std::vector<std::string> discarded;
  std::ranges::transform(rollback.discards, std::back_inserter(discarded), &Event::task);
  EXPECT_THAT(discarded, UnorderedElementsAre("a", "beside"));
  EXPECT_THAT(error_of(plan_rollback(run.state(), {"before"})), HasSubstr("has no checkpoint"));
}

}  // namespace
}  // namespace tgrun::testing
