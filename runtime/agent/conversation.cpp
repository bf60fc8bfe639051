#include "runtime/agent/conversation.hpp"

#include <fmt/format.h>

#include "runtime/json/json_reader.hpp"
#include "runtime/json/json_writer.hpp"

namespace tgrun::agent {

std::size_t Conversation::size_bytes() const {
  constexpr std::size_t framing_bytes = 60;
  std::size_t size = instructions.size() + task.size();
  for (const ToolSpec& tool : tools) size += framing_bytes + tool.description.size() + tool.schema.size();
  for (const Turn& turn : turns) {
    size += framing_bytes + turn.text.size() + turn.reminder.size();
    for (const std::string& thought : turn.thoughts) size += thought.size();
    for (const ToolCall& call : turn.calls)
      size += framing_bytes + call.arguments.size() + call.result.text.size();
  }
  return size;
}

bool Conversation::shrink_to(std::size_t max_bytes) {
  constexpr std::size_t short_bytes = 200;
  const std::size_t before = size_bytes();
  std::size_t size = before;
  const auto drop = [&](std::string& text, std::string stub) {
    if (text.size() <= short_bytes) return;
    size -= text.size() - stub.size();
    text = std::move(stub);
  };
  for (Turn& turn : turns) {
    for (ToolCall& call : turn.calls) {
      if (size <= max_bytes || (&turn == &turns.back() && &call == &turn.calls.back())) return size < before;
      drop(call.result.text,
           fmt::format("[Dropped to save room. The tool expand reads it under the handle {}.]", call.handle));
      drop(call.arguments, R"({"note":"dropped to save room"})");
    }
  }
  return size < before;
}

Result<> Conversation::save(const Path& file) const {
  std::string text;
  JsonWriter json(text);
  json.objects(turns, [&](const Turn& turn) {
    json.field("text", turn.text);
    json.field("thoughts", turn.thoughts);
    json.field("reminder", turn.reminder);
    json.key("calls").objects(turn.calls, [&](const ToolCall& call) {
      json.field("id", call.id);
      json.field("name", call.name);
      json.field("arguments", call.arguments);
      json.field("result", call.result.text);
      json.field("is_error", call.result.is_error);
      json.field("handle", call.handle);
    });
  });
  return replace_file(file, text);
}

void Conversation::load(const Path& file) {
  JsonParser parser;
  const auto text = [](JsonValue value) { return std::string(json_text(value)); };
  for (const JsonValue& stored : json_items(parser.parse(read_file(file).value_or("")))) {
    Turn turn{.text = text(stored["text"]), .reminder = text(stored["reminder"])};
    for (const JsonValue& thought : json_items(stored["thoughts"])) turn.thoughts.push_back(text(thought));
    for (const JsonValue& call : json_items(stored["calls"])) {
      turn.calls.push_back({text(call["id"]),
                            text(call["name"]),
                            text(call["arguments"]),
                            {text(call["result"]), json_flag_of(call["is_error"])},
                            text(call["handle"])});
    }
    turns.push_back(std::move(turn));
  }
}

}  // namespace tgrun::agent
