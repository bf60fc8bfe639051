#include <limits>

#include "host.hpp"

namespace tgrun::testing {
namespace {

using ::testing::HasSubstr;
using Misuse = Host;

constexpr const char* waiting_plan = "tasks: {a: {run: 'true', approve: true}}";

TEST_F(Misuse, WhatTheLogCouldNotHoldIsRefusedBeforeARunIsMade) {
  for (const double usd :
       {std::numeric_limits<double>::infinity(), std::numeric_limits<double>::quiet_NaN(), -1.0}) {
    EXPECT_THAT(error_of(engine().start({.plan = plan_of(waiting_plan), .budget_usd = usd})),
                HasSubstr("finite"));
    EXPECT_THAT(error_of(engine().make_plan({.budget_usd = usd})), HasSubstr("finite"));
  }
  EXPECT_THAT(error_of(engine().make_plan({.tasks = {{.id = "old", .run = "caf\xE9"}}})),
              HasSubstr("\"old\" holds"));
  EXPECT_THAT(engine().runs(), ::testing::IsEmpty());
}

TEST_F(Misuse, AnEngineThatCouldNotWorkIsNotMade) {
  options.callbacks.gates["g"] = nullptr;
  EXPECT_THAT(error_of(Engine::create(options)), HasSubstr("\"g\" is an empty function"));
  EXPECT_THAT(error_of(Engine::create({.store = options.store, .max_workers = 0})), HasSubstr("one worker"));
}

TEST_F(Misuse, AnAnswerThatIsEmptyOrThrowsEndsNoRun) {
  const tgrun::Run live = start(waiting_plan);
  live.steer({Steering::Verb::pause}, nullptr);
  live.steer({Steering::Verb::resume}, [](const Result<>&) { throw std::runtime_error("no"); });
  await([&] { return live.finished() || live.steer({Steering::Verb::approve, "a"}).has_value(); });
  EXPECT_EQ(must(live.wait()).status(), RunStatus::done);
}

TEST_F(Misuse, TheLongestPatienceWaits) {
  EXPECT_TRUE(start("tasks: {a: {run: sleep 0.2}}").wait_for(Duration::max()));
}

TEST_F(Misuse, AHookCannotStartARunOnAnEngineThatIsGoing) {
  std::string refusal;
  start(waiting_plan).when_finished([&, own = &engine(), plan = plan_of(waiting_plan)](const RunOutcome&) {
    refusal = error_of(own->start({.plan = plan}));
  });
  destroy_engine();
  EXPECT_EQ(refusal, "the engine is being destroyed");
}

}  // namespace
}  // namespace tgrun::testing
