#include "runtime/base/concurrency/thread_pool.hpp"

#include <atomic>
#include <latch>
#include <numeric>

#include <gmock/gmock.h>
#include <pthread.h>

#include "runtime/base/concurrency/errand.hpp"
#include "runtime/base/concurrency/strand.hpp"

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

TEST(Errand, AWillingThreadTakesOneAtATimeAndNoneDuringIt) {
  int done = 0;
  const std::function<bool()> hand_over = [&] {
    std::function<void()> job = [&] {
      ++done;
      EXPECT_FALSE(hand_over());
    };
    return Errand::take(job);
  };
  EXPECT_FALSE(hand_over());
  Errand errand;
  EXPECT_TRUE(hand_over());
  EXPECT_FALSE(hand_over());
  EXPECT_EQ(done, 0);
  errand.run();
  errand.run();
  EXPECT_EQ(done, 1);
  EXPECT_TRUE(hand_over());
}

TEST(Strand, ItKeepsItsOrderAndLetsGoOfItsThreadNowAndThen) {
  struct ByHand final : Background {
    void post(std::function<void()> job) override { jobs.push_back(std::move(job)); }
    std::deque<std::function<void()>> jobs;
  } pool;
  std::vector<int> posted(1000);
  std::iota(posted.begin(), posted.end(), 0);
  std::vector<int> done;
  const auto strand = std::make_shared<Strand>(pool);
  for (const int number : posted) strand->post([&done, number] { done.push_back(number); });
  int stints = 0;
  for (; !pool.jobs.empty(); pool.jobs.pop_front(), ++stints) pool.jobs.front()();
  EXPECT_EQ(done, posted);
  EXPECT_GT(stints, 1);
}

}  // namespace
}  // namespace tgrun
