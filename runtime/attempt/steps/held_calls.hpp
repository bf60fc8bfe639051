#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "messages/dispatch.hpp"
#include "runtime/base/io/tail.hpp"

namespace tgrun {

// Where an executor's held tool calls meet a person's decisions.
//
// The calls are held by a relay in front of the MCP server, inside the sandbox, from where the control socket
// is out of reach. So the two speak through files of JSON lines. The relay appends {id, server, tool,
// arguments} or {id, withdrawn} to one; the step appends {id, approved, why} to another, which the sandbox
// shows read-only.

class HeldCalls {
 public:
  using Clock = std::chrono::steady_clock;

  HeldCalls(DispatchId dispatch, const Path& calls, Path decisions, std::vector<std::string> secrets)
      : dispatch_(dispatch), calls_(calls), decisions_(std::move(decisions)), secrets_(std::move(secrets)) {}

  /// A person is asked about one call at a time, in their order.
  [[nodiscard]] std::vector<StepNews> look();
  [[nodiscard]] Result<> hear(const CallDecided& decided);

  void restart_clock() { opened_ = Clock::now(); }
  /// How long the step has run, without its waits for a person.
  [[nodiscard]] Clock::duration worked() const {
    return held_since_.value_or(Clock::now()) - opened_ - waited_;
  }
  /// The time on a clock that stands still during those waits.
  [[nodiscard]] Clock::time_point working_time() const { return opened_ + worked(); }

 private:
  struct Waiting {
    std::string id;
    CallHeld call;
  };

  void release_first();

  DispatchId dispatch_;
  Tail calls_;
  Path decisions_;
  std::vector<std::string> secrets_;
  std::deque<Waiting> queue_;
  std::uint32_t count_ = 0;
  Clock::time_point opened_ = Clock::now();
  std::optional<Clock::time_point> held_since_;  ///< Set while the first of the queue is before a person.
  Clock::duration waited_{};
};

}  // namespace tgrun
