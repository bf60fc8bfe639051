#include "runtime/core/schedule/lock_table.hpp"

#include <gmock/gmock.h>

namespace tgrun {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr TaskIndex first{0};
constexpr TaskIndex second{1};
constexpr TaskIndex third{2};

TEST(LockTable, ATaskTakesAllItsLocksOrNone) {
  LockTable locks;
  EXPECT_TRUE(locks.try_take(first, {"db"}));
  EXPECT_FALSE(locks.try_take(second, {"port", "db"}));
  EXPECT_TRUE(locks.are_free({"port"}));
  EXPECT_THAT(locks.holders(), ElementsAre(first));
}

TEST(LockTable, OnlyItsHolderKeepsOrFreesALock) {
  LockTable locks;
  EXPECT_TRUE(locks.try_take(first, {"db"}));
  EXPECT_TRUE(locks.try_take(first, {"db"}));
  EXPECT_THAT(locks.release(second), IsEmpty());
  EXPECT_FALSE(locks.are_free({"db"}));
}

TEST(LockTable, AFreeLockWakesOneWaiterAtATimeByRank) {
  LockTable locks;
  EXPECT_TRUE(locks.try_take(first, {"db"}));
  locks.wait({.task = second}, {"port", "db"});
  locks.wait({.priority_descending = -1, .task = third}, {"db"});
  EXPECT_THAT(locks.wake({"db", "port"}), IsEmpty());
  EXPECT_THAT(locks.release(first), ElementsAre(third));
  EXPECT_THAT(locks.wake({"db"}), ElementsAre(second));
  EXPECT_THAT(locks.wake({"db"}), IsEmpty());
}

TEST(LockTableDeathTest, AWaitThatNothingWouldEndIsAssertedAgainst) {
  EXPECT_DEATH(LockTable().wait({}, {"db"}), "assertion failed");
}

}  // namespace
}  // namespace tgrun
