#pragma once

#include <functional>

namespace tgrun {

/// A short job that a thread does on its way back to sleep, since waking another takes longer than the job.
/// A thread that is willing has one of these on its stack, and calls `run` before each wait. It must never
/// run a host's code: what that does to its priority or its cores would pass on to the commands.
class Errand {
 public:
  Errand();
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand();

  /// Takes the job, if this thread is willing and has no errand yet. The job must not block.
  [[nodiscard]] static bool take(std::function<void()>& job);

  void run();

 private:
  std::function<void()> job_;
};

}  // namespace tgrun
