#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "messages/enum_names.hpp"
#include "messages/ids.hpp"

namespace tgrun {

/// The value keeps its `${NAME}` references until a step starts, so that no secret enters the log.
struct Variable {
  std::string name;
  std::string value;

  bool operator==(const Variable&) const = default;
};

enum class WorkerKind : std::uint8_t {
  command,
  claude,
  codex,
  gemini,
  opencode,
  openai,
  anthropic,
  acp,
  callback
};
constexpr auto names_of(WorkerKind /*tag*/) {
  return std::array{"command", "claude",    "codex", "gemini",  "opencode",
                    "openai",  "anthropic", "acp",   "callback"};
}

/// Whether tgrun's own agent does the work, against a provider's API.
constexpr bool is_built_in_agent(WorkerKind kind) {
  return kind == WorkerKind::openai || kind == WorkerKind::anthropic;
}

/// In dollars for a million tokens.
struct Price {
  double input = 0;
  double cached = 0;
  double cache_write = 0;
  double output = 0;

  bool operator==(const Price&) const = default;
};

struct ModelPrice {
  std::string model;
  Price price;

  bool operator==(const ModelPrice&) const = default;
};

/// The two APIs that a worker of the kind `openai` can speak.
enum class OpenAiApi : std::uint8_t { chat, responses };
constexpr auto names_of(OpenAiApi /*tag*/) {
  return std::array{"chat", "responses"};
}

struct WorkerSpec {
  std::string name;
  WorkerKind kind = WorkerKind::command;
  std::string run;
  std::string model;
  std::string effort;  ///< How hard the model reasons, in its provider's own word.
  std::vector<std::string> args;
  std::vector<Variable> env;
  std::optional<std::uint32_t> max_parallel;
  std::optional<Duration> idle_timeout;
  std::optional<Price> price;
  bool reports_cost = false;  ///< On the user's word, which a budget needs where there is no price.
  bool is_subscription = false;
  std::string fallback;  ///< The worker that takes its steps while its provider turns it away.

  // For the built-in agent.
  std::string base_url;
  std::string api_key_env;
  std::optional<std::uint32_t> max_turns;
  std::optional<std::uint32_t> max_tokens;
  std::optional<std::uint32_t> context_tokens;
  std::optional<OpenAiApi> api;
  std::string request;  ///< A JSON object of further fields for each request, or empty.

  /// A budget is for money, so a subscription or a free worker is under none.
  [[nodiscard]] bool is_metered() const { return !is_subscription && price != Price(); }

  bool operator==(const WorkerSpec&) const = default;
};

/// What a worker may do beside reading.
struct Abilities {
  bool write = false;
  bool exec = false;

  [[nodiscard]] bool read_only() const { return !write && !exec; }
  bool operator==(const Abilities&) const = default;
};

/// A task's `agent`.
struct AgentRole {
  std::string name;
  std::string instructions;
  Abilities can;

  bool operator==(const AgentRole&) const = default;
};

/// The grant that a worker's own search meets, where it has one.
inline constexpr const char* websearch_grant = "websearch";
inline constexpr const char* browser_grant = "browser";

/// An MCP server that speaks on its standard streams.
struct McpServer {
  std::string name;
  std::vector<std::string> argv;
  std::vector<Variable> env;
  std::vector<std::string> tools;  ///< If any, the only ones that may be used.
  /// Patterns for the tools that need a person's word: `<name>/<tool>`, or one that is meant for any server.
  std::vector<std::string> ask;
  bool is_callback = false;  ///< It is one tool of the embedding program, and has no `argv`.

  bool operator==(const McpServer&) const = default;
};

/// Null if none of the items has this name.
template <class T>
[[nodiscard]] const T* find_named(const std::vector<T>& items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &T::name);
  return found == items.end() ? nullptr : &*found;
}

}  // namespace tgrun
