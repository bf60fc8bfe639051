#include <gmock/gmock.h>

#include "tests/support/dry_run.hpp"

namespace tgrun::testing {
namespace {

using ::testing::HasSubstr;

class Evolve : public ::testing::Test {
 protected:
  std::string refusal(EventBody body, const char* task = "a") {
    const auto seq = run.state().seq;
    const auto applied = run.record({std::move(body), task, 1});
    EXPECT_EQ(run.state().seq, seq);
    return error_of(applied);
  }

  void finish(const StepResult& result) {
    const StepRecord& step = *run.task("a").running_step();
    must(run.record({StepFinished{step.role, step.dispatch, result}, "a", 1}));
  }

  [[nodiscard]] std::string contract() const { return run.task("a").contract.text(); }
  std::string promotion() { return refusal(TaskDone{contract(), true}); }

  DryRun run{
      "worker: claude\ntasks: [{id: a, prompt: p, validation: {run: check}}, {id: b, deps: a, run: x}]"};
};

TEST_F(Evolve, RefusesAStartBeforeItsDependencies) {
  EXPECT_EQ(refusal(AttemptStarted{}, "b"),
            "illegal attempt_started of task \"b\": its dependencies are not done");
}

TEST_F(Evolve, RefusesAPromotionAtEveryStageShortOfProof) {
  EXPECT_THAT(promotion(), HasSubstr("no open attempt"));
  run.play("a", {green});
  EXPECT_THAT(promotion(), HasSubstr("executor has not exited cleanly"));
  finish(green);
  EXPECT_THAT(promotion(), HasSubstr("gate has not run green"));
  run.play("a", {green});
  finish(green);
  EXPECT_THAT(promotion(), HasSubstr("no reviewer has passed it"));
  run.advance("a");
  finish(passed);
  EXPECT_THAT(refusal(TaskDone{"another", true}), HasSubstr("contract"));
  EXPECT_THAT(refusal(TaskDone{contract(), false}), HasSubstr("untrue"));
  EXPECT_EQ(run.advance("a"), "done");
}

TEST_F(Evolve, RefusesToGoOnPastARedGate) {
  run.play("a", {green, green});
  finish(red);
  EXPECT_THAT(promotion(), HasSubstr("gate has not run green"));
  EXPECT_THAT(refusal(StepStarted{Role::reviewer, DispatchId{9}, contract()}), HasSubstr("out of turn"));
  EXPECT_THAT(refusal(StepStarted{Role::gate, DispatchId{9}, contract(), "", "check"}),
              HasSubstr("out of turn"));
}

TEST_F(Evolve, RefusesAnotherCheckThanThePlans) {
  run.play("a", {green});
  finish(green);
  EXPECT_THAT(refusal(StepStarted{Role::gate, DispatchId{9}, contract(), "", "true"}),
              HasSubstr("not the next check"));
}

TEST_F(Evolve, RefusesTheExecutorAsItsOwnReviewer) {
  run.play("a", {green});
  const DispatchId executor = run.task("a").running_step()->dispatch;
  EXPECT_THAT(refusal(StepFinished{Role::executor, executor, passed}), HasSubstr("only a reviewer"));
  run.play("a", {green});
  finish(green);
  EXPECT_THAT(refusal(StepStarted{Role::reviewer, executor, contract()}), HasSubstr("its own work"));
}

TEST_F(Evolve, RefusesAPassFromAReviewerThatCrashedOrShowedNothingOrIsStale) {
  run.play("a", {green, green, green});
  const DispatchId first = run.task("a").running_step()->dispatch;
  EXPECT_THAT(refusal(StepFinished{Role::reviewer, first, {.exit = {.code = 1}, .verdict = passed.verdict}}),
              HasSubstr("exited cleanly"));
  EXPECT_THAT(refusal(StepFinished{Role::reviewer, first, {.verdict = Verdict{Outcome::pass, " "}}}),
              HasSubstr("needs evidence"));
  run.lose("a");
  EXPECT_THAT(refusal(StepFinished{Role::reviewer, first, passed}), HasSubstr("not running"));
}

TEST_F(Evolve, RefusesARunThatEndsAsDoneWithATaskOpenAndAPlanSwappedUnderIt) {
  EXPECT_THAT(refusal(RunEnded{RunStatus::done}, ""), HasSubstr("not all tasks are done"));
  EXPECT_THAT(refusal(PlanSet{plan_of("tasks: [{id: a, run: x}]")}, ""),
              HasSubstr("an engine holds the run"));
}

}  // namespace
}  // namespace tgrun::testing
