#include "runtime/assist/agent/conversation.hpp"

#include <fmt/format.h>

namespace tgrun::agent {
namespace {

constexpr std::size_t short_bytes = 200;

bool drop_parts(Turn& turn, Part::Kind kind) {
  return std::erase_if(turn.parts, [&](const Part& part) { return part.kind == kind; }) > 0;
}

/// Gives the bytes that this saves.
std::size_t replace_if_long(std::string& text, std::string_view stub) {
  if (text.size() <= short_bytes) return 0;
  const std::size_t saved = text.size() - stub.size();
  text = stub;
  return saved;
}

std::size_t shorten(ToolCall& call) {
  const std::size_t saved = replace_if_long(
      call.result.text,
      fmt::format("[Dropped to save room. The tool expand reads it under the handle {}.]", call.handle));
  if (saved > 0) call.fingerprint.clear();
  return saved + replace_if_long(call.arguments, R"({"note":"dropped to save room"})");
}

}  // namespace

ToolCall& Turn::add_call(ToolCall call) {
  parts.push_back({Part::Kind::call});
  return calls.emplace_back(std::move(call));
}

std::string Turn::joined(Part::Kind kind) const {
  std::string all;
  for (const Part& part : parts) {
    if (part.kind != kind || part.content.empty()) continue;
    if (!all.empty() && !all.ends_with('\n')) all += '\n';
    all += part.content;
  }
  return all;
}

std::size_t Conversation::size_bytes() const {
  constexpr std::size_t framing_bytes = 60;
  std::size_t size = instructions.size() + task.size();
  for (const ToolSpec& tool : tools) size += framing_bytes + tool.description.size() + tool.schema.size();
  for (const Turn& turn : turns) {
    size += framing_bytes + turn.reminder.size();
    for (const Part& part : turn.parts) size += part.content.size();
    for (const ToolCall& call : turn.calls)
      size += framing_bytes + call.arguments.size() + call.result.text.size();
  }
  return size;
}

bool Conversation::shrink_to(std::size_t max_bytes) {
  const std::size_t before = size_bytes();
  drop_thoughts();
  std::size_t size = size_bytes();
  for (Turn& turn : turns) {
    for (Part& part : turn.parts) {
      // A reply that was sent back is of no further use, and may be as long as the token limit.
      const bool can_go =
          part.kind == Part::Kind::reasoning || (part.kind == Part::Kind::text && turn.calls.empty());
      if (can_go && size > max_bytes) size -= replace_if_long(part.content, "[Dropped to save room.]");
    }
    for (ToolCall& call : turn.calls) {
      const bool is_latest = &turn == &turns.back() && &call == &turn.calls.back();
      if (!is_latest && size > max_bytes) size -= shorten(call);
    }
  }
  return size < before;
}

void Conversation::drop_thoughts() {
  for (Turn& turn : turns) drop_parts(turn, Part::Kind::thought);
}

bool Conversation::drop_signed() {
  bool had_any = false;
  for (Turn& turn : turns) {
    had_any |= drop_parts(turn, Part::Kind::thought);
    had_any |= drop_parts(turn, Part::Kind::signature);
    for (ToolCall& call : turn.calls) {
      had_any |= !call.signature.empty();
      call.signature.clear();
    }
  }
  return had_any;
}

}  // namespace tgrun::agent
