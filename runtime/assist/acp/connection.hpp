#pragma once

#include <chrono>
#include <cstdint>
#include <expected>
#include <optional>
#include <string>

#include "messages/error.hpp"
#include "runtime/assist/agent/child.hpp"

namespace tgrun::acp {

using Deadline = std::chrono::steady_clock::time_point;

/// Why no line came.
enum class Silence : std::uint8_t { ended, timed_out, told_to_stop, too_long };

/// An agent as a child process, and the lines to and from it. Sending never blocks, since an agent may print
/// before it reads on.
class Connection {
 public:
  /// From here on, SIGTERM no longer ends this process: `next_line` tells of it.
  [[nodiscard]] static Result<Connection> start(const std::string& command);

  void send(std::string_view line);
  [[nodiscard]] std::expected<std::string, Silence> next_line(Deadline deadline);
  /// Ends the agent's input, gives it a moment to exit, and then sends SIGTERM to what is left.
  void close();
  /// "with status 1" or "by signal 9", once the agent has exited.
  [[nodiscard]] std::string how_it_ended() const;

 private:
  Connection(agent::PipedChild child, Descriptor signals)
      : child_(std::move(child)), signals_(std::move(signals)) {}

  /// False if the signal asks this process to stop.
  [[nodiscard]] bool take_signal();
  void write_some();

  agent::PipedChild child_;
  Descriptor signals_;
  std::string unsent_;
  std::string received_;
  std::optional<int> status_;
};

}  // namespace tgrun::acp
