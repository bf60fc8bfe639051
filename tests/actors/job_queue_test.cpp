#include "actors/job_queue.hpp"

#include "tests/actors/actor_fixture.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;

using JobQueueTest = ActorFixture;

TEST_F(JobQueueTest, ItRunsOneJobAtATimeInOrderAndOutlivesItsLastHandle) {
  std::vector<int> ran;
  {
    const JobQueueHandle queue = system.spawn<JobQueue>(&threads);
    for (const int number : {1, 2, 3}) tell(queue, QueuedJob{[&ran, number] { ran.push_back(number); }});
  }
  scheduler.run();
  EXPECT_EQ(threads.jobs.size(), 1);
  settle();
  EXPECT_THAT(ran, ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace tgrun::testing
