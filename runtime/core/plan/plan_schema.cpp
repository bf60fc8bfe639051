#include "runtime/core/plan/plan_schema.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/json/json_writer.hpp"
#include "runtime/core/plan/keys.hpp"

namespace tgrun {
namespace keys {
namespace {

/// A regular expression for the word in any letter case, with `-` for `_`.
std::string any_spelling(std::string_view word) {
  std::string pattern;
  for (const char c : word)
    pattern += c == '_' ? "[-_]" : fmt::format("[{}{}]", c, static_cast<char>(c - 'a' + 'A'));
  return pattern;
}

}  // namespace

std::string defined(std::string_view name) {
  return fmt::format(R"({{"$ref":"#/definitions/{}"}})", name);
}

std::string either(const std::vector<std::string>& schemas) {
  return fmt::format(R"({{"anyOf":[{}]}})", fmt::join(schemas, ","));
}

std::string one_or_more(const std::string& schema) {
  return either({schema, fmt::format(R"({{"type":"array","items":{}}})", schema)});
}

std::string map_of(const std::string& schema) {
  return fmt::format(R"({{"type":"object","additionalProperties":{}}})", schema);
}

std::string word_of(std::span<const char* const> words) {
  return either({fmt::format(R"({{"enum":["{}"]}})", fmt::join(words, R"(",")")),
                 fmt::format(R"!({{"type":"string","pattern":"^({})$"}})!",
                             fmt::join(words | std::views::transform(any_spelling), "|"))});
}

std::string word_of(std::initializer_list<const char*> words) {
  return word_of(std::span(words));
}

std::string integer(std::uint32_t least, std::uint32_t most) {
  return either({fmt::format(R"({{"type":"integer","minimum":{},"maximum":{}}})", least, most),
                 R"({"type":"string","pattern":"^[0-9]+$"})"});
}

namespace {

void write_key(JsonWriter& json, const Key& key) {
  if (key.is_ignored) {
    json.field("deprecationMessage", "Ignored: a plan says what to do, not what was done.");
    return;
  }
  json.field("description", key.description);
  // A key with no value counts as left out.
  json.key("anyOf").raw(fmt::format(R"([{},{{"type":"null"}}])", key.schema()));
}

void write_map(JsonWriter& json, std::string_view map, std::span<const Key> keys) {
  json.key(map).object([&] {
    json.field("type", "object");
    json.key("properties").object([&] {
      for (const Key& key : keys) json.key(key.spelling).object([&] { write_key(json, key); });
    });
    json.key("patternProperties").object([&] {
      json.key("^[xX][-_]").raw("{}");
      for (const Key& key : keys)
        json.key('^' + any_spelling(key.spelling) + '$')
            .raw(defined(fmt::format("{}/properties/{}", map, key.spelling)));
    });
    json.field("additionalProperties", false);
  });
}

std::string has_key(std::string_view name) {
  return either(
      {fmt::format(R"({{"required":["{}"]}})", name),
       fmt::format(R"({{"not":{{"propertyNames":{{"not":{{"pattern":"^{}$"}}}}}}}})", any_spelling(name))});
}

void write_definitions(JsonWriter& json) {
  json.key("text").raw(R"({"type":["string","number","boolean"]})");
  json.key("flag").raw(
      either({R"({"type":"boolean"})", word_of({"true", "false", "yes", "no", "on", "off"})}));
  json.key("duration")
      .raw(
          R"({"type":["number","string"],"exclusiveMinimum":0,"pattern":"^ *([0-9.]+ *([mM][sS]|[sSmMhHdD])? *)+$"})");
  json.key("dollars").raw(R"({"type":["number","string"],"minimum":0,"pattern":"^ *\\$?[0-9.]+ *$"})");
  json.key("mode").raw(either({R"({"const":false})", word_of({"auto", "required", "off", "no", "false"})}));
  json.key("has_id").raw(has_key("id"));
  write_map(json, "check", of<Check>);
  write_map(json, "input", of<Input>);
  write_map(json, "phase", of<Phase>);
  write_map(json, "plan", of<Plan>);
  write_map(json, "price", of<Price>);
  write_map(json, "resources", of<Resources>);
  write_map(json, "role", of<AgentRole>);
  write_map(json, "sandbox", of<SandboxSpec>);
  write_map(json, "server", of<McpServer>);
  write_map(json, "service", of<ServiceSpec>);
  write_map(json, "setup", of<Setup>);
  write_map(json, "task", of<TaskSpec>);
  write_map(json, "worker", of<WorkerSpec>);
}

}  // namespace
}  // namespace keys

std::string plan_schema() {
  return json_object([](JsonWriter& json) {
    json.field("$schema", "http://json-schema.org/draft-07/schema#");
    json.field("title", "A tgrun plan");
    json.key("allOf").raw(fmt::format("[{},{}]", keys::defined("plan"), keys::has_key("tasks")));
    json.key("definitions").object([&] { keys::write_definitions(json); });
  });
}

}  // namespace tgrun
