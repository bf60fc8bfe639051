#include "runtime/assist/agent/conversation_file.hpp"

#include <fmt/format.h>

#include "runtime/base/json/json_reader.hpp"
#include "runtime/base/json/json_writer.hpp"

namespace tgrun::agent {
namespace {

std::string stored_text(JsonValue value) {
  return std::string(json_text(value));
}

ToolCall stored_call(JsonValue call) {
  return {.id = stored_text(call["id"]),
          .name = stored_text(call["name"]),
          .arguments = stored_text(call["arguments"]),
          .signature = stored_text(call["signature"]),
          .result = {stored_text(call["result"]), json_flag_of(call["is_error"])},
          .handle = stored_text(call["handle"]),
          .fingerprint = stored_text(call["fingerprint"])};
}

/// A turn that was saved without parts is its text, and then its calls.
Turn stored_turn(JsonValue stored) {
  Turn turn{.reminder = stored_text(stored["reminder"])};
  if (is_there(stored["text"])) turn.parts.push_back({Part::Kind::text, stored_text(stored["text"])});
  const auto calls = json_items(stored["calls"]);
  for (const JsonValue& part : json_items(stored["parts"])) {
    const auto kind = from_name<Part::Kind>(json_text(part["kind"])).value_or(Part::Kind::text);
    if (kind != Part::Kind::call) {
      turn.parts.push_back({kind, stored_text(part["content"]), stored_text(part["phase"])});
    } else if (turn.calls.size() < calls.size()) {
      turn.add_call(stored_call(calls[turn.calls.size()]));
    }
  }
  while (turn.calls.size() < calls.size()) turn.add_call(stored_call(calls[turn.calls.size()]));
  return turn;
}

/// Of all that stands before the turns. The prompt of a repeated step differs from the first.
std::string opening_of(const Conversation& conversation) {
  std::string all = conversation.instructions + conversation.task;
  for (const ToolSpec& tool : conversation.tools) all += tool.name + tool.description + tool.schema;
  return fmt::format("{:x}", std::hash<std::string>()(all));
}

}  // namespace

Result<> ConversationFile::save(const Conversation& conversation) const {
  const std::string opening = opening_of(conversation);
  std::string text;
  JsonWriter json(text);
  json.objects(conversation.turns, [&](const Turn& turn) {
    json.field("author", author);
    json.field("opening", opening);
    json.field("reminder", turn.reminder);
    json.key("parts").objects(turn.parts, [&](const Part& part) {
      json.field("kind", part.kind);
      json.field("content", part.content);
      json.field("phase", part.phase);
    });
    json.key("calls").objects(turn.calls, [&](const ToolCall& call) {
      json.field("id", call.id);
      json.field("name", call.name);
      json.field("arguments", call.arguments);
      json.field("signature", call.signature);
      json.field("result", call.result.text);
      json.field("is_error", call.result.is_error);
      json.field("handle", call.handle);
      json.field("fingerprint", call.fingerprint);
    });
  });
  return replace_file(path, text);
}

void ConversationFile::load(Conversation& conversation) const {
  JsonParser parser;
  const std::string opening = opening_of(conversation);
  bool is_own = true;
  bool opens_alike = true;
  for (const JsonValue& stored : json_items(parser.parse(read_file(path).value_or("")))) {
    conversation.turns.push_back(stored_turn(stored));
    is_own &= json_text(stored["author"]) == author;
    opens_alike &= json_text(stored["opening"]) == opening;
  }
  if (!opens_alike) conversation.drop_thoughts();
  if (!is_own) conversation.drop_signed();
}

}  // namespace tgrun::agent
