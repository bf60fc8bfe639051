#include "runtime/concurrency/thread_pool.hpp"

#include <utility>

#include "runtime/concurrency/errand.hpp"

namespace tgrun {

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  threads_.clear();
}

void ThreadPool::post(std::function<void()> job) {
  std::unique_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  call_for_help(lock);
}

/// One thread at a time is called, and calls the next if jobs are left: short ones are gone by then.
void ThreadPool::call_for_help(std::unique_lock<std::mutex>& lock) {
  const bool is_needed = !jobs_.empty() && !is_calling_ && on_errands_ == 0;
  const bool wakes = is_needed && asleep_ > 0;
  if (wakes) {
    is_calling_ = true;
  } else if (is_needed && !closing_ && threads_.size() < max_threads_) {
    threads_.emplace_back([this] { work(); });
    is_calling_ = true;
  }
  lock.unlock();
  if (wakes) wake_.notify_one();
}

void ThreadPool::work() {
  Errand errand;
  std::unique_lock lock(mutex_);
  is_calling_ = false;
  while (!jobs_.empty() || !closing_) {
    if (jobs_.empty()) {
      ++asleep_;
      wake_.wait(lock);
      --asleep_;
      is_calling_ = false;
      continue;
    }
    auto job = std::move(jobs_.front());
    jobs_.pop_front();
    call_for_help(lock);
    std::exchange(job, nullptr)();
    const std::size_t errands = errand.is_due() ? 1 : 0;
    on_errands_ += errands;
    errand.run();
    lock.lock();
    on_errands_ -= errands;
  }
}

}  // namespace tgrun
