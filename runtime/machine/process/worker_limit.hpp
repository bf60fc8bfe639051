#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <set>

#include "runtime/core/schedule/shared_limit.hpp"

namespace tgrun {

/// The worker limit that an engine's runs share. A free worker goes to the waiting run that has the fewest,
/// and among equals to the one that has waited longest. Nothing is taken from a step that runs.
class WorkerLimit {
 public:
  /// One run's part. It gives all back when it is destroyed.
  class Share final : public SharedLimit {
   public:
    /// `wake` is called from any thread when it is this run's turn, and must not block.
    Share(WorkerLimit& limit, std::function<void()> wake) : limit_(&limit), wake_(std::move(wake)) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() override;

    [[nodiscard]] bool try_acquire(std::size_t running) override;
    void settle(std::size_t running, bool waits) override;
    [[nodiscard]] std::uint32_t take_slot() override;
    void return_slot(std::uint32_t slot) override;

   private:
    void hold(std::size_t count);

    WorkerLimit* limit_;
    std::function<void()> wake_;
    std::size_t held_ = 0;
    std::set<std::uint32_t> slots_;

    friend WorkerLimit;
  };

  explicit WorkerLimit(std::size_t count) : free_(count) {}

 private:
  /// The run whose turn it is; null if none waits or no worker is free.
  [[nodiscard]] Share* next() const;

  std::mutex mutex_;
  std::size_t free_;
  std::list<Share*> line_;
  std::uint32_t slots_made_ = 0;
  std::set<std::uint32_t> free_slots_;
};

}  // namespace tgrun
