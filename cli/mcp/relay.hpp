#pragma once

#include <string>
#include <vector>

#include "messages/error.hpp"

namespace tgrun::cli::serving {

/// Stands between a worker and an MCP server, and passes on all but the calls that need a person's word.
/// Those it holds until the step's HeldCalls has a decision.
struct Relay {
  std::string server;
  std::string script;
  std::vector<std::string> ask;   ///< As McpServer has them.
  std::vector<std::string> only;  ///< If any, the worker sees and calls no other tools.
  std::string calls;
  std::string decisions;

  [[nodiscard]] bool offers(std::string_view tool) const;
  [[nodiscard]] bool holds(std::string_view tool) const;
  /// Until the worker or the server ends.
  [[nodiscard]] Result<> run() const;
};

}  // namespace tgrun::cli::serving
