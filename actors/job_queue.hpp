#pragma once

#include <deque>

#include "actors/actor.hpp"
#include "runtime/base/concurrency/background.hpp"

namespace tgrun {

struct QueuedJob {
  std::function<void()> run;
};
struct JobDone {};

using JobQueueHandle = Takes<QueuedJob, JobDone>;

/// Runs jobs that may block one after another on the threads of a pool, and holds none while it has no job.
/// It ends with its last handle.
class JobQueue final : public Actor<JobQueueHandle> {
 public:
  JobQueue(caf::actor_config& config, Background* threads) : Actor(config), threads_(threads) {}

  [[nodiscard]] const char* name() const override { return "job queue"; }

  behavior_type make_behavior() override {
    return {[this](QueuedJob& job) {
              jobs_.push_back(std::move(job));
              if (jobs_.size() == 1) start_first();
            },
            [this](JobDone /*done*/) {
              jobs_.pop_front();
              if (!jobs_.empty()) start_first();
            }};
  }

 private:
  void start_first() {
    threads_->post([self = self(), job = std::exchange(jobs_.front().run, nullptr)]() mutable {
      std::exchange(job, nullptr)();
      tell(self, JobDone{});
    });
  }

  Background* threads_;
  std::deque<QueuedJob> jobs_;  ///< The first is under way.
};

}  // namespace tgrun
