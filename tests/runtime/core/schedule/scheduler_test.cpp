#include "runtime/core/schedule/scheduler.hpp"

#include <gmock/gmock.h>

#include "tests/support/dry_run.hpp"

namespace tgrun::testing {
namespace {

class Scheduling {
 public:
  Scheduling(std::string_view plan, std::uint32_t workers)
      : run_(plan), scheduler_(run_.state(), workers, engine_.share) {}

  /// What starts now.
  std::string start() {
    std::string started;
    while (const auto grant = scheduler_.grant(run_.state(), {})) {
      const std::string& id = run_.state().graph.id(grant->task);
      grants_[id] = *grant;
      started += id + " ";
    }
    return started;
  }

  std::string finish(const std::string& id) {
    run_.play(id, {green});
    scheduler_.release(run_.state(), grants_.at(id));
    return start();
  }

 private:
  DryRun run_;
  SoleShare engine_;
  Scheduler scheduler_;
  std::map<std::string, Scheduler::Grant> grants_;
};

TEST(Scheduler, HasNoLevelBarriersAndReusesSlots) {
  Scheduling run("tasks: {slow: {run: x}, a: {run: x}, b: {deps: a, run: x}, c: {deps: b, run: x}}", 2);
  EXPECT_EQ(run.start(), "a slow ");
  EXPECT_EQ(run.finish("a"), "b ");
  EXPECT_EQ(run.finish("b"), "c ");
}

TEST(Scheduler, ATaskThatWaitsForALockTakesNoWorker) {
  Scheduling run("tasks: {a: {run: x, locks: db}, b: {run: x, locks: [db, db]}, c: {run: x}}", 2);
  EXPECT_EQ(run.start(), "a c ");
  EXPECT_EQ(run.finish("c"), "");
  EXPECT_EQ(run.finish("a"), "b ");
}

TEST(Scheduler, AWaiterThatStillLacksOneLockPassesTheOtherOn) {
  Scheduling run(
      "tasks: {x: {run: x, locks: x}, y: {run: x, locks: y}, both: {run: x, locks: [x, y]}, last: {run: x, "
      "locks: x}}",
      4);
  EXPECT_EQ(run.start(), "x y ");
  EXPECT_EQ(run.finish("x"), "last ");
  EXPECT_EQ(run.finish("y"), "");
  EXPECT_EQ(run.finish("last"), "both ");
}

}  // namespace
}  // namespace tgrun::testing
