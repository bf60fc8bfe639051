#pragma once

#include <functional>
#include <variant>

#include "runtime/assist/agent/closing_tools.hpp"
#include "runtime/assist/agent/mcp_client.hpp"
#include "runtime/assist/agent/provider.hpp"
#include "runtime/assist/agent/workspace_tools.hpp"
#include "runtime/machine/store/activity_log.hpp"

namespace tgrun::agent {

inline constexpr std::uint32_t default_max_turns = 100;
inline constexpr std::uint32_t default_context_tokens = 128'000;

struct Job {
  std::string task;
  Endpoint endpoint;
  Reach reach;
  Abilities can;
  bool is_review = false;  ///< It ends with a verdict, and cannot ask.
  CommandPolicy policy;
  std::vector<McpCommand> servers;
  std::string memory;   ///< The file for `recall`.
  std::string own_run;  ///< Of which it recalls nothing.
  std::string reports;  ///< The folder for `expand`.
  Path session;         ///< A folder for the conversation. One that is there already goes on.
  std::uint32_t max_turns = default_max_turns;
  std::uint32_t context_tokens = default_context_tokens;
  std::optional<Price> price;
  std::optional<double> budget_usd;
};

/// The model did not get to an end.
struct Failure {
  std::string cause;
};

using End = std::variant<Report, Failure, Fault>;

struct Listener {
  std::function<void(const ModelCall&)> called;
  std::function<void(const Activity&)> acted;
  std::function<void()> asks;
  std::function<void()> is_streaming;
};

/// Asks the model and runs its tools, in turns, until it reports, asks or gives a verdict. A fault of the
/// provider is not tried again here: the engine waits, and then starts the agent on the same session.
[[nodiscard]] End work_on(const Job& job, const Listener& listener);

}  // namespace tgrun::agent
