#pragma once

#include <functional>
#include <memory>

#include "actors/engine/run_report.hpp"
#include "messages/steering.hpp"

namespace tgrun {

/// Is given each event once it is in the log: in order, and on a thread that holds up nothing else.
using Subscriber = std::function<void(const Event&)>;

/// A subscriber that calls each handler which takes the event and its body, as in
/// `on([](const Event& event, const TaskDone& done) { … })`.
template <class... Handlers>
[[nodiscard]] Subscriber on(Handlers... handlers) {
  return [... handlers = std::move(handlers)](const Event& event) mutable {
    const auto offer = [&](auto& handler, const auto& body) {
      if constexpr (std::invocable<decltype(handler), const Event&, decltype(body)>) handler(event, body);
    };
    std::visit([&](const auto& body) { (offer(handlers, body), ...); }, event.body);
  };
}

/// How a run ended, or why it could not go on.
using RunOutcome = Result<RunReport>;

struct RunLink;

/// A handle to a run that an engine has started. Any thread may use it, also after the engine is gone.
class Run {
 public:
  explicit Run(std::shared_ptr<RunLink> link) : link_(std::move(link)) {}

  [[nodiscard]] RunId id() const;
  [[nodiscard]] const Path& folder() const;

  /// Sends SIGTERM to the run's processes, and SIGKILL after a grace period. The run can be resumed.
  void cancel() const;
  /// The same, and logs the signal that asked for it.
  void cancel_for(int signal) const;
  /// Cancels with no grace period.
  void kill() const;

  /// Returns once the steering is safe in the log, or is refused. A callback must not wait for one that stops
  /// its own task.
  [[nodiscard]] Result<> steer(Steering steering) const;
  /// Returns without waiting for the answer, which comes on a thread that it must not block.
  void steer(Steering steering, Answer answer) const;

  /// The run as its log has it now.
  [[nodiscard]] Result<RunReport> report() const;

  /// Whether the log is closed, the run's lock is free, and none of its processes lives.
  [[nodiscard]] bool finished() const { return wait_for({}); }
  /// The same, after waiting up to this long.
  [[nodiscard]] bool wait_for(Duration patience) const;
  /// Blocks until the run has finished, and its subscriber and hooks have returned. Not for those to call.
  [[nodiscard]] RunOutcome wait() const;
  /// Calls `hook` when the run has finished: on a thread of the engine, or at once if it has.
  void when_finished(std::function<void(const RunOutcome&)> hook) const;

 private:
  std::shared_ptr<RunLink> link_;
};

}  // namespace tgrun
