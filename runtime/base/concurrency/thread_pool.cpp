#include "runtime/base/concurrency/thread_pool.hpp"

#include <system_error>
#include <utility>

namespace tgrun {

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  wake_->notify_all();
  threads_.clear();
}

void ThreadPool::post(std::function<void()> job) {
  std::unique_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  call_for_help(lock);
}

/// One thread at a time is called, and calls the next if jobs are left: short ones are gone by then.
void ThreadPool::call_for_help(std::unique_lock<std::mutex>& lock) {
  const bool is_needed = !jobs_.empty() && !is_calling_;
  const bool wakes = is_needed && asleep_ > 0;
  if (is_needed) is_calling_ = wakes || start_thread();
  const auto wake = wakes ? wake_ : nullptr;
  lock.unlock();
  if (wake) wake->notify_one();
}

bool ThreadPool::start_thread() try {
  if (closing_ || threads_.size() == max_threads_) return false;
  threads_.emplace_back([this] { work(); });
  return true;
} catch (const std::system_error&) {
  if (threads_.empty()) throw;
  return false;  // The machine has no more, so the job waits for one of ours.
}

void ThreadPool::work() {
  std::unique_lock lock(mutex_);
  is_calling_ = false;
  while (!jobs_.empty() || !closing_) {
    if (jobs_.empty()) {
      ++asleep_;
      wake_->wait(lock);
      --asleep_;
      is_calling_ = false;
    } else {
      auto job = std::move(jobs_.front());
      jobs_.pop_front();
      call_for_help(lock);
      std::exchange(job, nullptr)();
      lock.lock();
    }
  }
}

}  // namespace tgrun
