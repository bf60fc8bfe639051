#include "runtime/machine/process/worker_limit.hpp"

#include <gmock/gmock.h>

namespace tgrun {
namespace {

TEST(WorkerLimit, AFreeWorkerGoesToTheWaitingRunThatHasTheFewest) {
  WorkerLimit limit(2);
  int wakes = 0;
  WorkerLimit::Share busy(limit, [] {});
  WorkerLimit::Share idle(limit, [&] { ++wakes; });
  EXPECT_TRUE(busy.try_acquire(0));
  EXPECT_TRUE(busy.try_acquire(1));
  EXPECT_FALSE(busy.try_acquire(2));
  EXPECT_FALSE(idle.try_acquire(0));
  EXPECT_FALSE(busy.try_acquire(1));
  busy.settle(1, true);
  EXPECT_EQ(wakes, 1);
  EXPECT_TRUE(idle.try_acquire(0));
}

TEST(WorkerLimit, ARunThatEndsGivesBackItsWorkersAndSlots) {
  WorkerLimit limit(1);
  WorkerLimit::Share later(limit, [] {});
  {
    WorkerLimit::Share earlier(limit, [] {});
    EXPECT_TRUE(earlier.try_acquire(0));
    EXPECT_EQ(earlier.take_slot(), 0);
    EXPECT_EQ(later.take_slot(), 1);
  }
  EXPECT_TRUE(later.try_acquire(0));
  EXPECT_EQ(later.take_slot(), 0);
}

}  // namespace
}  // namespace tgrun
