#pragma once

#include <csignal>
#include <thread>

#include "actors/engine/run.hpp"

namespace tgrun::cli {

/// Turns Ctrl-C, SIGTERM and SIGHUP into a cancel: the first is graceful, the second immediate.
class Interrupts {
 public:
  /// Holds the signals back from here on. It has to come before any other thread, which inherits that.
  Interrupts();
  ~Interrupts();

  void forward_to(Run run);

  /// For a program that goes on after its run, once all of these are gone.
  static void unblock();

 private:
  void listen(const std::stop_token& stop, const Run& run);

  sigset_t signals_{};

  std::jthread listener_;
};

/// Cancels the run when that process ends, for as long as the thread is kept.
[[nodiscard]] std::jthread cancel_with(std::uint32_t process, Run run);

}  // namespace tgrun::cli
