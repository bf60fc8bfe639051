#pragma once

#include <deque>
#include <unordered_set>

#include "messages/actor_messages.hpp"
#include "runtime/core/state/recorder.hpp"

namespace tgrun {

/// The steerings that an orchestrator has been sent. They take effect in order, each once the tasks that it
/// concerns have been put down, and are answered when the log has them safe.
class SteeringQueue {
 public:
  void push(Steer steer) { waiting_.push_back(std::move(steer)); }

  /// Refuses what makes no sense, and says whether a steering is left whose turn it is.
  [[nodiscard]] bool take_up_next(const RunState& state);

  /// Whether the steering whose turn it is needs this task put down.
  [[nodiscard]] bool concerns(TaskIndex task) const { return concerned_.contains(task); }

  /// Records that steering. It may be refused after all, since its task may have ended meanwhile.
  [[nodiscard]] Result<> record_next(Recorder& recorder);

  [[nodiscard]] bool awaits_sync() const { return !recorded_.empty(); }
  void answer_up_to(std::uint64_t seq);

  /// Leaves those that are not recorded unanswered, so that their senders turn to the stopped run.
  void drop_waiting();

 private:
  std::deque<Steer> waiting_;
  std::unordered_set<TaskIndex> concerned_;
  bool is_taken_up_ = false;
  std::deque<std::pair<std::uint64_t, Answer>> recorded_;
};

}  // namespace tgrun
