#pragma once

#include <array>
#include <string>
#include <vector>

#include "runtime/base/io/file.hpp"

namespace tgrun::agent {

struct ToolSpec {
  std::string name;
  std::string description;
  std::string schema;       ///< JSON Schema of its arguments.
  bool may_change = false;  ///< Whether a call can leave anything different.
};

struct ToolResult {
  std::string text;
  bool is_error = false;
};

struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;  ///< As the model wrote them; in a conversation, always a JSON object.
  std::string signature;  ///< JSON that the provider attached, and wants back.
  ToolResult result;
  std::string handle;       ///< Under which the whole result is kept.
  std::string fingerprint;  ///< Of the call and its whole result, for as long as the model can see that.
};

/// A piece of a reply. The providers want these back in the order in which they came.
struct Part {
  enum class Kind : std::uint8_t {
    text,
    call,       ///< Stands for the next of the turn's calls.
    reasoning,  ///< Plain text.
    thought,    ///< The provider's own JSON, which it takes back only after the same conversation.
    signature   ///< The provider's own JSON, which it takes back after any.
  };

  Kind kind = Kind::text;
  std::string content;
  std::string phase;  ///< The provider's word for what a text is meant as.
};

constexpr auto names_of(Part::Kind /*tag*/) {
  return std::array{"text", "call", "reasoning", "thought", "signature"};
}

/// What the model said at one go, and what it was told in return.
struct Turn {
  std::vector<Part> parts;
  std::vector<ToolCall> calls;
  std::string reminder;  ///< Follows a turn that neither called a tool nor ended the work.

  ToolCall& add_call(ToolCall call);

  /// All parts of a kind, each starting on a line of its own.
  [[nodiscard]] std::string joined(Part::Kind kind) const;
  [[nodiscard]] std::string text() const { return joined(Part::Kind::text); }
};

struct Conversation {
  std::string instructions;
  std::string task;
  std::vector<ToolSpec> tools;
  std::vector<Turn> turns;

  [[nodiscard]] std::size_t size_bytes() const;

  /// Drops results, long arguments and reasoning, the oldest first, until it fits or only the latest call has
  /// any. All thoughts go too, since they hold only after a past that is unchanged. Says whether it dropped
  /// anything.
  bool shrink_to(std::size_t max_bytes);

  void drop_thoughts();

  /// Drops all that a provider has signed, and says whether there was any.
  bool drop_signed();
};

}  // namespace tgrun::agent
