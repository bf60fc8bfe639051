#pragma once

#include <functional>

namespace tgrun {

/// A short job that a thread does on its way back to sleep, since waking another takes longer than the job.
/// A thread that is willing has one of these on its stack, and calls `run` after each job of its own.
class Errand {
 public:
  Errand();
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand();

  /// Says that this thread's own job will return without blocking again.
  static void offer();

  /// Takes the job, if this thread has offered to and has no errand yet. The job must not block.
  [[nodiscard]] static bool take(std::function<void()>& job);

  [[nodiscard]] bool is_due() const { return static_cast<bool>(job_); }

  /// Ends the offer, and does the job if there is one.
  void run();

 private:
  std::function<void()> job_;
  bool is_offered_ = false;
};

}  // namespace tgrun
