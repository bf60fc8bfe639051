#include "runtime/assist/agent/api_error.hpp"

#include <fmt/format.h>

#include "runtime/base/json/json_reader.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun::agent {
namespace {

bool says_any(std::string_view words, std::initializer_list<std::string_view> phrases) {
  const std::string text = to_lower(words);
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return text.contains(phrase); });
}

}  // namespace

std::string words_of(const std::string& body) {
  JsonParser parser;
  const JsonValue whole = parser.parse(body);
  const JsonValue json = whole.is_array() ? whole.at(0) : whole;  // Gemini puts it in a list.
  const JsonValue error = json["error"].is_object() ? json["error"] : json;
  const std::string_view message = json_text(error["message"]);
  if (message.empty()) return repair_utf8(body);
  std::string_view code;
  for (const char* name : {"status", "type", "code"}) {
    if (!json_text(error[name]).empty()) code = json_text(error[name]);
  }
  return fmt::format("{} [{}{}]", message, code, json_source(error["details"]));
}

bool is_overflow(std::string_view words) {
  return says_any(
      words, {"context_length_exceeded", "context length", "context limit", "context size", "context window",
              "prompt is too long", "input is too long", "input too long", "too many input tokens",
              "maximum input length", "maximum prompt length", "exceeds the maximum number of tokens",
              "tokens exceed the configured limit", "`inputs` tokens + `max_new_tokens`", "while limit is",
              "request_too_large", "request too large", "payload size exceeds"});
}

bool is_stale_signature(std::string_view words) {
  return says_any(words, {"`signature`", "thought signature", "invalid_encrypted_content"});
}

}  // namespace tgrun::agent
