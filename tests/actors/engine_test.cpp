#include "actors/engine.hpp"

#include <latch>

#include <gmock/gmock.h>

#include "tests/support/plans.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class EngineTest : public ::testing::Test {
 protected:
  Scratch home;
  std::unique_ptr<Engine> engine = must(Engine::create({.store = Store(home.root())}));
};

TEST_F(EngineTest, ASubscriberGetsEveryEventInOrderEvenIfItThrows) {
  std::vector<std::string_view> types;
  const auto subscriber = [&](const Event& event) {
    types.push_back(event.type());
    throw std::runtime_error("of the subscriber");
  };
  const auto run =
      must(engine->start({.plan = plan_of("tasks: {a: {run: 'true'}}"), .subscriber = subscriber}));
  EXPECT_EQ(must(run.wait())->status, RunStatus::done);
  EXPECT_THAT(types, ElementsAre("run_created", "plan_set", "run_started", "attempt_started", "step_started",
                                 "step_finished", "task_done", "run_ended"));
}

TEST_F(EngineTest, DestroyingTheEngineCancelsItsRunsAndLeavesThemResumable) {
  std::latch started(1);
  const auto run = must(
      engine->start({.plan = plan_of("tasks: {a: {run: sleep 600}}"), .subscriber = [&](const Event& event) {
                       if (event.as<StepStarted>() != nullptr) started.count_down();
                     }}));
  started.wait();
  engine.reset();
  EXPECT_EQ(must(run.wait())->status, RunStatus::cancelled);

  engine = must(Engine::create({.store = Store(home.root())}));
  const auto resumed =
      must(engine->start({.plan = plan_of("tasks: {a: {run: 'true'}}"), .resume = run.id()}));
  EXPECT_EQ(must(resumed.wait())->status, RunStatus::done);
}

TEST_F(EngineTest, APlanBuiltInCodeIsRefusedIfItsGraphIsBroken) {
  auto plan = std::make_shared<Plan>(*plan_of("tasks: {a: {run: 'true'}}"));
  plan->tasks.front().deps = {"a"};
  EXPECT_THAT(error_of(engine->start({.plan = plan})), HasSubstr("cycle"));
}

}  // namespace
}  // namespace tgrun::testing
