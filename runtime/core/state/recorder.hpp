#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "runtime/core/state/evolve.hpp"

namespace tgrun {

using Clock = std::function<Timestamp()>;

/// A run's state, and the events that have changed it but are not yet in the log.
class Recorder {
 public:
  Recorder(RunState state, Clock clock) : state_(std::move(state)), clock_(std::move(clock)) {}

  [[nodiscard]] const RunState& state() const { return state_; }
  [[nodiscard]] Timestamp now() const { return clock_(); }
  void stop_clock_at(Timestamp time) {
    clock_ = [time] { return time; };
  }

  /// Gives the event its `seq` and `ts`, and applies it.
  [[nodiscard]] Result<> record(Event event) {
    event.seq = state_.seq + 1;
    event.ts = clock_();
    TGRUN_TRY(evolve(state_, event));
    unwritten_.push_back(std::move(event));
    return {};
  }

  [[nodiscard]] Result<> record(std::vector<Event> events) {
    for (Event& event : events) TGRUN_TRY(record(std::move(event)));
    return {};
  }

  [[nodiscard]] std::vector<Event> take_unwritten() { return std::exchange(unwritten_, {}); }
  [[nodiscard]] RunState take_state() { return std::move(state_); }

 private:
  RunState state_;
  Clock clock_;
  std::vector<Event> unwritten_;
};

}  // namespace tgrun
