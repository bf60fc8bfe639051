#pragma once

#include <string>

#include "runtime/attempt/workers/acp_job.hpp"
#include "runtime/base/json/json_reader.hpp"

namespace tgrun::acp {

/// What an agent has said so far of one call of a tool.
struct ToolCall {
  std::string name;
  std::string title;
  std::string kind;
  std::string status;
  std::string input;    ///< JSON.
  std::string command;  ///< If the input has one.
  std::string output;
  bool is_logged = false;

  /// Each message has only the fields that have changed.
  void update(JsonValue fields);
  [[nodiscard]] bool has_ended() const { return status == "completed" || status == "failed"; }
};

/// Why the job does not allow the call; empty if it does.
[[nodiscard]] std::string objection_to(const ToolCall& call, const AcpJob& job);

/// The result for a request of permission that offers these options.
[[nodiscard]] std::string permission_result(JsonValue options, bool is_allowed);

inline constexpr std::string_view permission_cancelled = R"({"outcome":{"outcome":"cancelled"}})";

}  // namespace tgrun::acp
