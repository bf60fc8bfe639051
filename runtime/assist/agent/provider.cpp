#include "runtime/assist/agent/provider.hpp"

#include "runtime/attempt/workers/built_in.hpp"
#include "runtime/base/json/json_merge.hpp"

namespace tgrun::agent {

std::unique_ptr<Provider> Provider::of(const Endpoint& endpoint) {
  if (endpoint.kind == WorkerKind::anthropic) return anthropic_messages();
  const bool is_chat = endpoint.api.value_or(usual_api_at(endpoint.base_url)) == OpenAiApi::chat;
  if (is_chat) return openai_chat();
  return openai_responses();
}

HttpRequest Provider::request(const Endpoint& endpoint, const Conversation& conversation) {
  HttpRequest request = compose(endpoint, conversation);
  request.body = merged_json(request.body, endpoint.request);
  return request;
}

HttpRequest openai_request(const Endpoint& endpoint, std::string_view path) {
  HttpRequest request{.url = endpoint.base_url.empty() ? "https://api.openai.com/v1" : endpoint.base_url};
  request.url += path;
  if (!endpoint.key.empty()) request.headers.push_back("Authorization: Bearer " + endpoint.key);
  return request;
}

ModelCall openai_usage(JsonValue usage, const std::string& input, const std::string& output) {
  const std::uint64_t read = json_count(usage[input]);
  // Some servers have the tokens of a model's thinking in the total alone.
  const std::uint64_t written =
      std::max(json_count(usage["total_tokens"]), read + json_count(usage[output])) - read;
  const JsonValue details = usage[input + "_details"];
  ModelCall call = call_with_total_input({}, read, json_count(details["cached_tokens"]), written,
                                         json_count(details["cache_write_tokens"]));
  call.cost_usd = json_dollars(usage["cost"]);
  return call;
}

}  // namespace tgrun::agent
