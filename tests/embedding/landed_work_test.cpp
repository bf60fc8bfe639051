#include <fstream>

#include "host.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// The working directory is a repository with one commit, of the file `old`.
class LandedWork : public Host {
 protected:
  void SetUp() override {
    shell(
        "git init -q && echo old >old && git add old && git -c user.name=u -c user.email=u@x commit -qm old");
    options.store = Storage(work / ".git/store");
    destroy_engine();
  }

  std::string shell(const std::string& command) {
    return must(run("isolation: shared\ntasks: {sh: {run: '" + command + "'}}").result("sh"));
  }
  RunReport land(const std::string& tasks) { return run("isolation: worktree\ntasks:\n" + tasks); }
};

TEST_F(LandedWork, ReachesTheUsersFilesOnlyByApply) {
  const RunReport report = land("  a: {run: echo new >new}");
  EXPECT_EQ(report.branch(), "tgrun/" + report.id());
  EXPECT_TRUE(must(engine().branch_status(report.id())).has_work);
  EXPECT_FALSE(exists(work / "new"));

  const Delivery delivery = must(engine().apply(report.id()));
  EXPECT_THAT(delivery.changed, ElementsAre("new"));
  EXPECT_EQ(delivery.commits, 1U);
  EXPECT_EQ(shell("git status --short"), "?? new\n");
}

TEST_F(LandedWork, CanBeAppliedToANewBranchInstead) {
  const RunId id = land("  a: {run: echo new >new}").id();
  EXPECT_THAT(must(engine().apply(id, "topic")).changed, ElementsAre("new"));
  EXPECT_FALSE(exists(work / "new"));
  EXPECT_EQ(shell("git show topic:new"), "new\n");
  EXPECT_EQ(must(engine().apply(id, "topic")).commits, 0U);
}

TEST_F(LandedWork, HasAHistoryOfAllTasksOrOfSome) {
  const RunId id = land("  a: {run: touch a}\n  b: {run: touch b}\n  idle: {run: 'true'}").id();
  const DeliveredHistory all = must(engine().history(id));
  EXPECT_EQ(all.commits.size(), 2U);
  EXPECT_EQ(shell("git rev-parse refs/tgrun/" + id + "/delivered"), all.head + '\n');
  EXPECT_EQ(shell("git diff --name-only HEAD " + must(engine().history(id, {"b"})).head), "b\n");
  EXPECT_TRUE(must(engine().apply(id, {}, {.tasks = {"b"}})).is_part);
  EXPECT_EQ(shell("git status --short"), "?? b\n");
}

TEST_F(LandedWork, ChangesNothingWhereItConflicts) {
  const RunId id = land("  a: {run: echo theirs >old; echo new >new}").id();
  std::ofstream(work / "old") << "mine\n";
  EXPECT_THAT(must(engine().apply(id)).conflicts, ElementsAre("old"));
  EXPECT_FALSE(exists(work / "new"));
}

TEST_F(LandedWork, IsNotThereAfterAFailureOrInSharedIsolation) {
  EXPECT_EQ(must(engine().apply(land("  a: {run: echo new >new; false}").id())).commits, 0U);
  const RunReport shared = run("isolation: shared\ntasks: {a: {run: 'true'}}");
  EXPECT_EQ(shared.branch(), "");
  EXPECT_THAT(error_of(engine().apply(shared.id())), HasSubstr("has no commits"));
  EXPECT_THAT(error_of(engine().verify(shared.id())), HasSubstr("has no commits"));
}

TEST_F(LandedWork, IsVerifiedByRunningItsGateAgain) {
  const std::string flag = work / ".git/green";
  std::ofstream(flag) << '\n';
  const RunReport report =
      land("  a: {run: echo new >new, sandbox: off, validation: {run: cat new " + flag + "}}");
  const auto green = must(engine().verify(report.id()));
  ASSERT_EQ(green.size(), 1U);
  EXPECT_EQ(green.front().problem, "");
  EXPECT_EQ(green.front().commit, must(report.task("a")).commit);

  std::filesystem::remove(flag);
  const auto red = must(engine().verify(report.id(), VerifyAt::tip));
  ASSERT_EQ(red.size(), 1U);
  EXPECT_NE(red.front().problem, "");
  EXPECT_THAT(red.front().output, HasSubstr("No such file"));
}

TEST_F(LandedWork, HasADiffForEachTask) {
  const RunReport report = land("  a: {run: echo one >a}\n  b: {run: echo two >b, deps: a}");
  const CommitRange range = must(engine().diff(report.id(), work / "patch", "b"));
  EXPECT_EQ(range.to, must(report.task("b")).commit);
  EXPECT_THAT(shell("cat patch"), AllOf(HasSubstr("+two"), Not(HasSubstr("+one"))));
}

TEST_F(LandedWork, GoesWithItsRunWhenThatIsPruned) {
  const RunId id = land("  a: {run: echo new >new}").id();
  EXPECT_THAT(engine().prune(Timestamp()).removed, IsEmpty());
  EXPECT_THAT(engine().prune(Timestamp::max()).removed, ElementsAre(id));
  EXPECT_EQ(shell("git for-each-ref refs/tgrun"), "");
}

}  // namespace
}  // namespace tgrun::testing
