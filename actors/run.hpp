#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <stop_token>

#include "runtime/concurrency/background.hpp"
#include "runtime/control/helm.hpp"
#include "runtime/state/run_state.hpp"
#include "runtime/store/run_folder.hpp"

namespace tgrun {

/// Is given each event once it is in the log: in order, on a thread of its own.
using Subscriber = std::function<void(const Event&)>;

/// The state in which a run ended, or why it could not go on.
using RunOutcome = Result<std::shared_ptr<const RunState>>;

/// A handle to a run that an engine has started. Any thread may use it, also after the engine is gone.
class Run {
 public:
  [[nodiscard]] RunId id() const { return folder_.id(); }
  [[nodiscard]] const RunFolder& folder() const { return folder_; }

  /// Sends SIGTERM to the run's processes, and SIGKILL after a grace period. The run can be resumed.
  void cancel() const { cancel_.request_stop(); }

  /// The same, and logs the signal that asked for it.
  void cancel_for(int signal) const {
    *signal_ = signal;
    cancel();
  }

  /// Returns without waiting for the answer, which comes on another thread.
  void steer(Steering steering, Answer answer) const { helm_->steer(std::move(steering), std::move(answer)); }

  /// Cancels with no grace period.
  void kill() const {
    cancel();
    kill_.request_stop();
  }

  /// Whether the log is closed, the run's lock is free, and none of its processes lives.
  [[nodiscard]] bool finished() const {
    return outcome_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  /// Blocks until the run has finished and the subscriber has had every event. Not for the subscriber to
  /// call.
  [[nodiscard]] RunOutcome wait() const;

 private:
  friend class Engine;

  explicit Run(RunFolder folder) : folder_(std::move(folder)) {}

  RunFolder folder_;
  std::stop_source cancel_;
  std::stop_source kill_;
  std::shared_ptr<std::atomic<int>> signal_ = std::make_shared<std::atomic<int>>();
  std::shared_ptr<Helm> helm_ = std::make_shared<Helm>();
  std::shared_future<RunOutcome> outcome_;
  std::shared_ptr<Background> subscriber_thread_;
};

}  // namespace tgrun
