#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <set>

namespace tgrun {

/// The worker limit that an engine's runs share. A free place goes to the waiting run that holds the fewest,
/// and among equals to the one that has waited longest. Nothing is taken from a step that runs.
class WorkerLimit {
 public:
  /// One run's part. It gives all back when it is destroyed.
  class Share {
   public:
    /// `wake` is called from any thread when it is this run's turn, and must not block.
    Share(WorkerLimit& places, std::function<void()> wake);
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

    /// One more than the `taken` that it needs so far, if it is this run's turn.
    [[nodiscard]] bool take(std::size_t taken);
    /// Gives back all above `taken`, and says whether it still waits for one.
    void settle(std::size_t taken, bool waits);

    /// The lowest number that no task of any run has.
    [[nodiscard]] std::uint32_t take_number();
    void return_number(std::uint32_t number);

   private:
    friend WorkerLimit;

    void hold(std::size_t count);

    WorkerLimit* places_;
    std::function<void()> wake_;
    std::size_t held_ = 0;
    std::set<std::uint32_t> numbers_;
    bool is_waiting_ = false;
  };

  explicit WorkerLimit(std::size_t count) : free_(count) {}

 private:
  [[nodiscard]] Share* first_in_line() const;
  void leave_line(Share& share);
  void wake_first() const;

  std::mutex mutex_;
  std::size_t free_;
  std::list<Share*> line_;
  std::uint32_t numbers_made_ = 0;
  std::set<std::uint32_t> free_numbers_;
};

}  // namespace tgrun
