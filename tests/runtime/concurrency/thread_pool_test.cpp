#include "runtime/concurrency/thread_pool.hpp"

#include <future>
#include <latch>
#include <numeric>

#include <gmock/gmock.h>

#include "runtime/concurrency/errand.hpp"
#include "runtime/concurrency/strand.hpp"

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

TEST(ThreadPool, TheJobThatAnErrandPostsStaysOnItsThreadAndASecondDoesNotWaitForIt) {
  std::promise<std::thread::id> first;
  std::promise<std::thread::id> next;
  std::promise<void> second;
  ThreadPool pool(2);
  pool.post([&] {
    first.set_value(std::this_thread::get_id());
    std::function<void()> errand = [&] {
      pool.post([&] {
        second.get_future().wait();
        next.set_value(std::this_thread::get_id());
      });
      pool.post([&] { second.set_value(); });
    };
    Errand::offer();
    EXPECT_TRUE(Errand::take(errand));
  });
  EXPECT_EQ(next.get_future().get(), first.get_future().get());
}

TEST(Errand, AThreadTakesOneAndOnlyAfterItHasOffered) {
  int done = 0;
  const auto hand_over = [&] {
    std::function<void()> job = [&] { ++done; };
    return Errand::take(job);
  };
  Errand::offer();
  EXPECT_FALSE(hand_over()) << "this thread would never run it";

  Errand errand;
  EXPECT_FALSE(hand_over());
  Errand::offer();
  EXPECT_TRUE(hand_over());
  EXPECT_FALSE(hand_over());
  EXPECT_EQ(done, 0);
  errand.run();
  EXPECT_EQ(done, 1);
  EXPECT_FALSE(hand_over());
}

TEST(Errand, OneNeverLeadsToTheNext) {
  Errand errand;
  bool took_another = true;
  std::function<void()> job = [&] {
    std::function<void()> another = [] {};
    Errand::offer();
    took_another = Errand::take(another);
  };
  Errand::offer();
  ASSERT_TRUE(Errand::take(job));
  errand.run();
  EXPECT_FALSE(took_another);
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
