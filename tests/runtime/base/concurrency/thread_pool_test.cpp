#include "runtime/base/concurrency/thread_pool.hpp"

#include <atomic>
#include <latch>
#include <numeric>

#include <gmock/gmock.h>
#include <pthread.h>

namespace tgrun {
namespace {

TEST(ThreadPool, NoJobWaitsForAnotherWhileThereCanBeMoreThreads) {
  constexpr int count = 40;
  ThreadPool pool(count);
  for (int round = 0; round < 50; ++round) {
    const auto all_inside = std::make_shared<std::latch>(count + 1);
    for (int job = 0; job < count; ++job) pool.post([all_inside] { all_inside->arrive_and_wait(); });
    all_inside->count_down();
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!all_inside->try_wait()) {
      ASSERT_LT(std::chrono::steady_clock::now(), deadline);
      std::this_thread::yield();
    }
  }
}

TEST(ThreadPool, ItMakesDoWithItsThreadsWhenNoMoreCanStart) {
  constexpr int count = 10;
  std::atomic<int> done = 0;
  std::latch all_posted(1);
  pthread_attr_t usual;
  ::pthread_getattr_default_np(&usual);
  {
    ThreadPool pool(count);
    pool.post([&] { all_posted.wait(); });
    pthread_attr_t too_large;
    ::pthread_attr_init(&too_large);
    ::pthread_attr_setstacksize(&too_large, std::size_t{1} << 60U);
    ::pthread_setattr_default_np(&too_large);
    EXPECT_THROW(std::jthread([] {}), std::system_error);
    for (int job = 0; job < count; ++job) pool.post([&] { ++done; });
    all_posted.count_down();
  }
  ::pthread_setattr_default_np(&usual);
  EXPECT_EQ(done, count);
}

}  // namespace
}  // namespace tgrun
