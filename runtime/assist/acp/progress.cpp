#include "runtime/assist/acp/progress.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "runtime/attempt/prompts/question.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"

namespace tgrun::acp {
namespace {

/// Agents differ in whether the input includes what was cached, and the output the thinking. The total tells.
ModelCall tokens_in(JsonValue usage) {
  const std::uint64_t input = json_count(usage["inputTokens"]);
  const std::uint64_t output = json_count(usage["outputTokens"]);
  const std::uint64_t thought = json_count(usage["thoughtTokens"]);
  const std::uint64_t cached = json_count(usage["cachedReadTokens"]);
  const std::uint64_t written = json_count(usage["cachedWriteTokens"]);
  const std::uint64_t total = json_count(usage["totalTokens"]);
  if (input + output == 0) return {};  // A total alone cannot be priced.
  const bool input_has_cache = total == input + output || total == input + output + thought;
  const std::uint64_t prompt = input_has_cache ? input : input + cached + written;
  return call_with_total_input({}, prompt, cached,
                               total >= prompt + output ? total - prompt : output + thought, written);
}

}  // namespace

void Progress::print(std::string_view type, std::string_view text, JsonWriter::Fields more) const {
  constexpr std::size_t max_text_bytes = std::size_t{1} << 20;
  print_(json_object([&](JsonWriter& json) {
           json.field("type", type);
           if (!text.empty()) json.field("text", excerpt(text, max_text_bytes));
           for (const JsonWriter::Field& field : more) field.write(json);
         }) +
         '\n');
}

void Progress::on_sign_of_life() {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_sign_ < std::chrono::milliseconds(250)) return;
  last_sign_ = now;
  print("streaming");
}

void Progress::on_update(JsonValue update) {
  const std::string_view kind = json_text(update["sessionUpdate"]);
  if (kind == "agent_message_chunk") on_text(update);
  if (kind == "tool_call" || kind == "tool_call_update") on_tool(update);
  if (kind == "usage_update" && json_text(update["cost"]["currency"]) == "USD") {
    if (const auto cost = json_dollars(update["cost"]["amount"])) used_.cost_usd = cost;
    print_usage();
  }
  has_failed_ |= json_text(update["_meta"]["codex"]["threadStatus"]["type"]) == "systemError";
}

void Progress::on_text(JsonValue chunk) {
  constexpr std::size_t max_message_bytes = std::size_t{64} << 20;
  if (const std::string_view id = json_text(chunk["messageId"]); !id.empty() && id != message_id_) {
    end_message();
    message_id_ = id;
  }
  if (message_.size() > max_message_bytes) end_message();
  const std::string_view text = json_text(chunk["content"]["text"]);
  if (!trim(text).empty()) ++acts_;
  message_ += text;
}

ToolCall& Progress::on_tool(JsonValue fields) {
  const auto [entry, is_new] = calls_.try_emplace(std::string(json_text(fields["toolCallId"])));
  ToolCall& call = entry->second;
  // Some agents use an id again.
  if ((is_new || call.has_ended()) && json_text(fields["sessionUpdate"]) != "tool_call_update") {
    call = {};
    end_message();
    ++acts_;
  }
  const bool had_ended = call.has_ended();
  call.update(fields);
  // While it is pending, its input may still be coming.
  if (!call.command.empty() || call.has_ended() || call.status == "in_progress") log(call);
  if (call.has_ended() && !had_ended) {
    print("result", call.output.empty() ? call.status : call.output);
    call = {.status = call.status, .is_logged = true};
  }
  return call;
}

const ToolCall& Progress::on_request(JsonValue fields) {
  ToolCall& call = on_tool(fields);
  log(call);
  return call;
}

void Progress::log(ToolCall& call) const {
  if (std::exchange(call.is_logged, true)) return;
  const std::string& unnamed = call.kind.empty() || call.kind == "other" ? call.title : call.kind;
  print("tool", call.input.empty() ? call.title : call.input,
        {{"name", call.name.empty() ? unnamed : call.name}});
}

void Progress::end_message() {
  std::string message = std::exchange(message_, {});
  if (trim(message).empty()) return;
  print("message", message);
  earlier_message_ = std::move(message);
}

const std::string& Progress::last_message() const {
  return trim(message_).empty() ? earlier_message_ : message_;
}

std::string Progress::report() const {
  std::string both = earlier_message_ + '\n' + message_;
  return parse_question(message_).empty() && !parse_question(both).empty() ? both : last_message();
}

void Progress::end_turn(JsonValue usage) {
  for (ToolCall& call : std::views::values(calls_)) log(call);
  const ModelCall turn = tokens_in(usage);
  // Some agents give zeros for what they do not count.
  if (turn.input_tokens + turn.cached_tokens + turn.cache_write_tokens + turn.output_tokens == 0) return;
  used_.input_tokens += turn.input_tokens;
  used_.cached_tokens += turn.cached_tokens;
  used_.cache_write_tokens += turn.cache_write_tokens;
  used_.output_tokens += turn.output_tokens;
  used_.is_counted = true;
  print_usage();
}

void Progress::print_usage() const {
  print("usage", {},
        {{"input_tokens", used_.is_counted ? std::optional(used_.input_tokens) : std::nullopt},
         {"cached_tokens", used_.cached_tokens},
         {"cache_write_tokens", used_.cache_write_tokens},
         {"output_tokens", used_.output_tokens},
         {"cost_usd", used_.cost_usd}});
}

}  // namespace tgrun::acp
