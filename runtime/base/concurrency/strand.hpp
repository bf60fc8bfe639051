#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "runtime/base/concurrency/background.hpp"

namespace tgrun {

/// Runs its jobs one after another on the threads of a pool, and holds none while it has no job.
class Strand final : public Background, public std::enable_shared_from_this<Strand> {
 public:
  /// The pool has to outlive the last job.
  explicit Strand(Background& pool) : pool_(&pool) {}

  void post(std::function<void()> job) override {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    if (!std::exchange(is_draining_, true)) drain_soon();
  }

 private:
  void drain_soon() {
    pool_->post([self = shared_from_this()] { self->drain(); });
  }

  /// In stints, since the thread may be one that has work of its own.
  void drain() {
    constexpr int max_jobs = 256;
    for (int jobs = 0; jobs < max_jobs; ++jobs) {
      const auto job = next();
      if (!job) return;
      job();
    }
    drain_soon();
  }

  std::function<void()> next() {
    const std::scoped_lock lock(mutex_);
    is_draining_ = !jobs_.empty();
    if (!is_draining_) return {};
    auto job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  Background* pool_;
  std::mutex mutex_;
  std::deque<std::function<void()>> jobs_;
  bool is_draining_ = false;
};

}  // namespace tgrun
