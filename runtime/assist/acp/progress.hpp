#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "runtime/assist/acp/tool_call.hpp"
#include "runtime/attempt/workers/prices.hpp"
#include "runtime/base/json/json_writer.hpp"

namespace tgrun::acp {

using Print = std::function<void(std::string_view)>;

/// Follows an agent's updates, and prints them as the lines that AcpWorker reads. A message is printed only
/// when it is whole, so that the keeper finds a key in it that came in pieces.
class Progress {
 public:
  explicit Progress(Print print) : print_(std::move(print)) {}

  void print(std::string_view type, std::string_view text = {}, JsonWriter::Fields more = {}) const;

  /// An agent that thinks aloud must not be taken for a silent one.
  void on_sign_of_life();
  void on_update(JsonValue update);
  /// The call, with what a request of permission adds to it.
  [[nodiscard]] const ToolCall& on_request(JsonValue fields);
  /// What the agent says from now on is another message.
  void end_message();
  /// With the `usage` of the answer to a prompt.
  void end_turn(JsonValue usage);

  /// Also if a call of a tool has followed it, such as one that ticks off a list.
  [[nodiscard]] const std::string& last_message() const;
  /// Its last message; and the one before too, if together they still ask a question.
  [[nodiscard]] std::string report() const;
  /// How many calls it has begun, and pieces of text it has said.
  [[nodiscard]] std::size_t acts() const { return acts_; }
  /// codex's adapter ends a turn that has failed like any other, with the error as its last message.
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  void on_text(JsonValue chunk);
  ToolCall& on_tool(JsonValue fields);
  void log(ToolCall& call) const;
  void print_usage() const;

  Print print_;
  std::chrono::steady_clock::time_point last_sign_;
  std::string message_;
  std::string earlier_message_;
  std::string message_id_;
  std::map<std::string, ToolCall> calls_;
  ModelCall used_{.is_counted = false};
  std::size_t acts_ = 0;
  bool has_failed_ = false;
};

}  // namespace tgrun::acp
