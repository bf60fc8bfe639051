#pragma once

#include <string>
#include <vector>

#include "runtime/io/file.hpp"

namespace tgrun::agent {

struct ToolSpec {
  std::string name;
  std::string description;
  std::string schema;  ///< JSON Schema of its arguments.
};

struct ToolResult {
  std::string text;
  bool is_error = false;
};

struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;  ///< As the model wrote them; in a conversation, always a JSON object.
  ToolResult result;
  std::string handle;  ///< Under which the whole result is kept.
};

/// What the model said at one go, and what it was told in return.
struct Turn {
  std::string text;
  std::vector<std::string> thoughts;  ///< In the provider's own form, which wants them back unchanged.
  std::vector<ToolCall> calls;
  std::string reminder;  ///< Follows a turn that neither called a tool nor ended the work.
};

struct Conversation {
  std::string instructions;
  std::string task;
  std::vector<ToolSpec> tools;
  std::vector<Turn> turns;

  [[nodiscard]] std::size_t size_bytes() const;

  /// Drops results and long arguments, the oldest first, until it fits or only the latest call has any. Says
  /// whether it dropped anything.
  bool shrink_to(std::size_t max_bytes);

  /// The turns, so that work which a provider interrupts is not paid for again.
  [[nodiscard]] Result<> save(const Path& file) const;
  void load(const Path& file);
};

}  // namespace tgrun::agent
