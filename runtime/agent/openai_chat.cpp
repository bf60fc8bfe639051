#include "runtime/agent/provider.hpp"
#include "runtime/json/json_writer.hpp"

namespace tgrun::agent {
namespace {

using namespace std::string_view_literals;

void write_message(JsonWriter& json, std::string_view role, std::string_view content) {
  json.object([&] {
    json.field("role", role);
    json.field("content", content);
  });
}

void write_turn(JsonWriter& json, const Turn& turn) {
  json.object([&] {
    json.field("role", "assistant"sv);
    json.field("content", turn.text);
    if (!turn.thoughts.empty()) json.field("reasoning_content", turn.thoughts.front());
    if (turn.calls.empty()) return;
    json.key("tool_calls").objects(turn.calls, [&](const ToolCall& call) {
      json.field("id", call.id);
      json.field("type", "function"sv);
      json.key("function").object([&] {
        json.field("name", call.name);
        json.field("arguments", call.arguments);
      });
    });
  });
  for (const ToolCall& call : turn.calls) {
    json.object([&] {
      json.field("role", "tool"sv);
      json.field("tool_call_id", call.id);
      json.field("content", call.result.text);
    });
  }
  if (!turn.reminder.empty()) write_message(json, "user", turn.reminder);
}

/// Chat completions. The provider caches a repeated start by itself.
class OpenaiChat final : public Provider {
 public:
  HttpRequest request(const Endpoint& endpoint, const Conversation& conversation) override {
    places_.clear();
    const std::string base = endpoint.base_url.empty() ? "https://api.openai.com/v1" : endpoint.base_url;
    HttpRequest request{.url = base + "/chat/completions"};
    if (!endpoint.key.empty()) request.headers.push_back("Authorization: Bearer " + endpoint.key);
    request.body = json_object([&](JsonWriter& json) {
      json.field("model", endpoint.model);
      json.field("stream", true);
      json.key("stream_options").raw(R"({"include_usage":true})");
      // OpenAI's reasoning models refuse the old name, and many other servers know no other.
      if (endpoint.max_tokens)
        json.field(base.contains("openai.") ? "max_completion_tokens" : "max_tokens", *endpoint.max_tokens);
      json.key("tools").objects(conversation.tools, [&](const ToolSpec& tool) {
        json.field("type", "function"sv);
        json.key("function").object([&] {
          json.field("name", tool.name);
          json.field("description", tool.description);
          json.key("parameters").raw(tool.schema);
        });
      });
      json.key("messages").array([&] {
        write_message(json, "system", conversation.instructions);
        write_message(json, "user", conversation.task);
        for (const Turn& turn : conversation.turns) write_turn(json, turn);
      });
    });
    return request;
  }

  void hear(JsonValue event, Completion& reply) override {
    if (is_there(event["error"])) reply.error = json_source(event["error"]);
    if (const JsonValue usage = event["usage"]; is_there(usage["prompt_tokens"])) {
      const JsonValue details = usage["prompt_tokens_details"];
      reply.usage = call_with_total_input(
          {}, json_count(usage["prompt_tokens"]), json_count(details["cached_tokens"]),
          json_count(usage["completion_tokens"]), json_count(details["cache_write_tokens"]));
      reply.usage->cost_usd = json_dollars(usage["cost"]);
    }
    for (const JsonValue& choice : json_items(event["choices"])) {
      hear_delta(choice["delta"], reply.turn);
      if (const auto reason = json_text(choice["finish_reason"]); !reason.empty()) reply.stop_reason = reason;
    }
  }

 private:
  void hear_delta(JsonValue delta, Turn& turn) {
    turn.text.append(json_text(delta["content"])).append(json_text(delta["refusal"]));
    if (const std::string_view thought = json_text(delta["reasoning_content"]); !thought.empty()) {
      turn.thoughts.resize(1);
      turn.thoughts.front() += thought;
    }
    for (const JsonValue& piece : json_items(delta["tool_calls"])) {
      const std::string_view id = json_text(piece["id"]);
      const auto [place, is_new] = places_.try_emplace(json_count(piece["index"]), turn.calls.size());
      // Some servers give all calls the same index.
      if (is_new || (!id.empty() && id != turn.calls[place->second].id)) {
        place->second = turn.calls.size();
        turn.calls.push_back({.id = std::string(id)});
      }
      ToolCall& call = turn.calls[place->second];
      if (call.name.empty()) call.name = json_text(piece["function"]["name"]);
      call.arguments += json_text(piece["function"]["arguments"]);
    }
  }

  std::map<std::uint64_t, std::size_t> places_;
};

}  // namespace

std::unique_ptr<Provider> openai_chat() {
  return std::make_unique<OpenaiChat>();
}

}  // namespace tgrun::agent
