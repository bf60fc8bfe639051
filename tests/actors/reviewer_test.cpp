#include "actors/reviewer.hpp"

#include "tests/actors/actor_fixture.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;

class ReviewerTest : public ActorFixture {
 protected:
  std::optional<Verdict> verdict_after(Exit exit, std::string_view reply) {
    send(spawn<Reviewer>(context, owner<Reviewer::Owner>()),
         ReviewOrder{dispatch(Role::reviewer), {"agent"}});
    end_process({.exit = exit}, reply);
    return std::get<ReviewResult>(heard<Report<ReviewResult>>().back().end).verdict;
  }
};

TEST_F(ReviewerTest, APassCountsOnlyAfterACleanEnd) {
  EXPECT_EQ(verdict_after({}, "VERDICT: PASS — I ran it"), Verdict(Outcome::pass, "I ran it"));
  EXPECT_THAT(workspace->notes, ElementsAre("lease", "release"));
  EXPECT_EQ(verdict_after({.code = 1}, "VERDICT: PASS — I ran it"), std::nullopt);
  EXPECT_EQ(verdict_after({.code = 1}, "VERDICT: FAIL — no tests"), Verdict(Outcome::fail, "no tests"));
  EXPECT_EQ(verdict_after({}, "Hard to say."), std::nullopt);
}

TEST_F(ReviewerTest, AChangeToTheFilesVoidsItsVerdict) {
  workspace->is_changed = true;
  EXPECT_EQ(verdict_after({}, "VERDICT: PASS — I mended it"), std::nullopt);
}

}  // namespace
}  // namespace tgrun::testing
