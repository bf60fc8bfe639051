#pragma once

#include <map>
#include <memory>

#include "runtime/agent/conversation.hpp"
#include "runtime/agent/event_stream.hpp"
#include "runtime/json/json_reader.hpp"
#include "runtime/workers/prices.hpp"

namespace tgrun::agent {

struct Endpoint {
  WorkerKind kind = WorkerKind::openai;
  std::string base_url;  ///< Empty for the provider's own.
  std::string model;
  std::string key;
  std::optional<std::uint32_t> max_tokens;
};

/// A reply, as far as it has streamed in.
struct Completion {
  Turn turn;
  std::optional<ModelCall> usage;
  std::string stop_reason;  ///< Empty until it has ended.
  std::string error;        ///< One that came in the stream, as JSON.
};

/// One API's wire format.
class Provider {
 public:
  virtual ~Provider() = default;

  /// Also readies it for the reply.
  [[nodiscard]] virtual HttpRequest request(const Endpoint& endpoint, const Conversation& conversation) = 0;

  virtual void hear(JsonValue event, Completion& reply) = 0;
};

[[nodiscard]] std::unique_ptr<Provider> openai_chat();
[[nodiscard]] std::unique_ptr<Provider> anthropic_messages();

}  // namespace tgrun::agent
