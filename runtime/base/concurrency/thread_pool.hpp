#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/base/concurrency/background.hpp"

namespace tgrun {

/// Starts a thread only when all are busy, which the packaged pools of a fixed size do not: each callback
/// that blocks needs one. With one thread, jobs also finish in order.
class ThreadPool final : public Background {
 public:
  explicit ThreadPool(std::size_t max_threads) : max_threads_(max_threads) {}

  /// Finishes the jobs that were posted.
  ~ThreadPool() override;

  void post(std::function<void()> job) override;

 private:
  void call_for_help(std::unique_lock<std::mutex>& lock);
  [[nodiscard]] bool start_thread();
  void work();

  std::size_t max_threads_;
  std::mutex mutex_;
  /// Shared with whoever is waking a thread: the job may be the last, and the pool gone, before that call
  /// returns.
  std::shared_ptr<std::condition_variable> wake_ = std::make_shared<std::condition_variable>();
  std::deque<std::function<void()>> jobs_;
  std::size_t asleep_ = 0;
  bool is_calling_ = false;
  bool closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace tgrun
