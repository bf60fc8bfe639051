#include "runtime/state/scheduler.hpp"

#include <gmock/gmock.h>

#include "tests/support/dry_run.hpp"

namespace tgrun::testing {
namespace {

class Scheduling {
 public:
  Scheduling(std::string_view plan, std::uint32_t workers) : run_(plan), scheduler_(run_.state(), workers) {}

  /// What starts now, each with its slot.
  std::string start() {
    std::string started;
    while (const auto grant = scheduler_.grant(run_.state(), {})) {
      const std::string& id = run_.state().graph.id(grant->task);
      grants_[id] = *grant;
      started += id + std::to_string(grant->slot) + " ";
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
  Scheduler scheduler_;
  std::map<std::string, Scheduler::Grant> grants_;
};

TEST(Scheduler, HasNoLevelBarriersAndReusesSlots) {
  Scheduling run("tasks: {slow: {run: x}, a: {run: x}, b: {deps: a, run: x}, c: {deps: b, run: x}}", 2);
  EXPECT_EQ(run.start(), "a0 slow1 ");
  EXPECT_EQ(run.finish("a"), "b0 ");
  EXPECT_EQ(run.finish("b"), "c0 ");
}

TEST(Scheduler, ATaskThatWaitsForALockTakesNoWorker) {
  Scheduling run("tasks: {a: {run: x, locks: db}, b: {run: x, locks: [db, db]}, c: {run: x}}", 2);
  EXPECT_EQ(run.start(), "a0 c1 ");
  EXPECT_EQ(run.finish("c"), "");
  EXPECT_EQ(run.finish("a"), "b0 ");
}

TEST(Scheduler, AWaiterThatStillLacksOneLockPassesTheOtherOn) {
  Scheduling run(
      "tasks: {x: {run: x, locks: x}, y: {run: x, locks: y}, both: {run: x, locks: [x, y]}, last: {run: x, "
      "locks: x}}",
      4);
  EXPECT_EQ(run.start(), "x0 y1 ");
  EXPECT_EQ(run.finish("x"), "last0 ");
  EXPECT_EQ(run.finish("y"), "");
  EXPECT_EQ(run.finish("last"), "both0 ");
}

}  // namespace
}  // namespace tgrun::testing
