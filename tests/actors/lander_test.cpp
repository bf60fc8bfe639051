#include "actors/lander.hpp"

#include "tests/actors/actor_fixture.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;

class LanderTest : public ActorFixture {
 protected:
  void ask(std::variant<MergeOrder, LandOrder> order) {
    tell(lander, LandingRequest{std::move(order), owner<Takes<Report<CommitResult>>>()});
  }

  LanderHandle lander = spawn<Lander>(context);
};

TEST_F(LanderTest, ItWorksOnOneRequestAtATimeInTheirOrder) {
  ask(LandOrder{{.commit = "a"}});
  ask(MergeOrder{.work = "b"});
  scheduler.run();
  EXPECT_EQ(threads.jobs.size(), 1);
  settle();
  EXPECT_THAT(workspace->notes, ElementsAre("land a", "merge b"));
  EXPECT_EQ(outcome<CommitResult>(1).commit, "candidate");
}

TEST_F(LanderTest, AFailureOfTheStoreIsReportedAndTheNextRequestIsServed) {
  workspace->landing = cannot_go_on("the disk is full");
  ask(LandOrder{});
  ask(MergeOrder{});
  settle();
  EXPECT_EQ(std::get<Error>(heard<Report<CommitResult>>().at(0).end).message, "the disk is full");
  EXPECT_EQ(outcome<CommitResult>(1).commit, "candidate");
}

}  // namespace
}  // namespace tgrun::testing
