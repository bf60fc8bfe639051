#include <gmock/gmock.h>

#include "runtime/machine/process/environment.hpp"
#include "tests/actors/simulator.hpp"
#include "tests/support/plans.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int shards = 4;

class Seeds : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Simulation, Seeds, ::testing::Range(0, shards));

TEST_P(Seeds, EveryPromiseHolds) {
  const std::uint64_t count = std::stoull(own_variable("TGRUN_SEEDS").value_or("2000"));
  const std::uint64_t first = std::stoull(own_variable("TGRUN_FIRST_SEED").value_or("0"));
  std::map<std::string, int> tally;
  for (auto seed = first + static_cast<std::uint64_t>(GetParam()); seed < first + count; seed += shards) {
    Simulator simulator(seed);
    simulator.run();
    ASSERT_THAT(simulator.violations(), IsEmpty()) << "seed " << seed << '\n' << simulator.log_text();
    for (const auto& [what, count] : simulator.tally()) tally[what] += count;
  }
  for (const char* what : {"task_done",
                           "task_failed",
                           "task_blocked",
                           "task_reopened",
                           "attempt_failed",
                           "step_lost",
                           "task_waiting",
                           "cancel",
                           "full disk",
                           "failed sync",
                           "lost tail",
                           "killed engine",
                           "landings side by side",
                           "batch of several",
                           "red at a landing",
                           "red on its own work",
                           "flaky check",
                           "conflict",
                           "exit of task",
                           "kill of task",
                           "exit of executor",
                           "kill of executor",
                           "exit of gate",
                           "kill of gate",
                           "exit of reviewer",
                           "kill of reviewer",
                           "kill of lander",
                           "kill of journal",
                           "kill of orchestrator",
                           "took cancel",
                           "took pause",
                           "took resume",
                           "took retry",
                           "took skip",
                           "took drop",
                           "rebase_asked",
                           "replayed landing",
                           "returned to the branch",
                           "took add",
                           "took approve",
                           "took reject",
                           "refused approve",
                           "question_asked",
                           "took answer",
                           "refused answer",
                           "ended waiting",
                           "fallback",
                           "work_discarded",
                           "task_sent_back",
                           "closing_gate",
                           "probe",
                           "red test",
                           "items_listed",
                           "items held back",
                           "unlisted item",
                           "reviews side by side"}) {
    EXPECT_GT(tally[what], 0) << what;
  }
}

TEST(Simulation, OneSeedGivesTheSameLogTwice) {
  const auto log_of = [](std::uint64_t seed) {
    Simulator simulator(seed);
    simulator.run();
    return simulator.log_text();
  };
  for (std::uint64_t seed = 1; seed <= 50; ++seed) ASSERT_EQ(log_of(seed), log_of(seed)) << "seed " << seed;
  EXPECT_NE(log_of(1), log_of(2));
}

TEST(Simulation, TheRefereeSeesAnEarlyStartAndAPromotionOverARedGate) {
  Referee referee(plan_of("tasks: {a: {run: x}, b: {deps: a, run: x, validation: {run: check}}}"), 1);
  referee.logged({.body = StepStarted{}, .task = "b", .seq = 1});
  referee.launched({.task = "b", .owner = "b"});
  referee.ended({.task = "b", .owner = "b"}, true);
  referee.logged({.body = TaskDone{}, .task = "b", .seq = 2});
  EXPECT_THAT(referee.violations(),
              ElementsAre(HasSubstr("starts too early"), HasSubstr("without a green gate")));
}

}  // namespace
}  // namespace tgrun::testing
