#include "runtime/machine/store/activity_log.hpp"

#include <fmt/format.h>

#include "runtime/base/io/tail.hpp"
#include "runtime/base/json/json_reader.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/dollars.hpp"

namespace tgrun {

void write_activity_fields(JsonWriter& json, const Activity& activity) {
  json.field("kind", activity.kind);
  if (!activity.name.empty()) json.field("name", activity.name);
  if (!activity.text.empty()) json.field("text", activity.text);
  if (!activity.usage) return;
  json.field("input_tokens", activity.usage->input_tokens);
  json.field("cached_tokens", activity.usage->cached_tokens);
  json.field("output_tokens", activity.usage->output_tokens);
  json.field("cost_usd", activity.usage->cost_usd);
}

Result<> append_activity(const Path& file, std::span<const Activity> activities) {
  std::string lines;
  for (const Activity& activity : activities)
    lines += json_object([&](JsonWriter& json) { write_activity_fields(json, activity); }) + '\n';
  return lines.empty() ? Result<>() : append_file(file, lines);
}

std::optional<Activity> parse_activity(std::string_view line) {
  JsonParser parser;
  const JsonValue json = parser.parse(line);
  const auto kind = from_name<Activity::Kind>(json_text(json["kind"]));
  if (!kind) return std::nullopt;
  Activity activity{*kind, std::string(json_text(json["name"])), std::string(json_text(json["text"]))};
  if (!is_there(json["input_tokens"])) return activity;
  activity.usage = {json_count(json["input_tokens"]), json_count(json["cached_tokens"]),
                    json_count(json["output_tokens"]), json_as<double>(json["cost_usd"])};
  return activity;
}

std::vector<Activity> read_activity(const Path& file) {
  std::vector<Activity> all;
  Tail(file).read([&](std::string_view line) {
    if (auto activity = parse_activity(line)) all.push_back(std::move(*activity));
  });
  return all;
}

std::string describe_activity(const Activity& activity) {
  const std::string subject =
      fmt::format("{}{}{}", name_of(activity.kind), activity.name.empty() ? "" : " ", activity.name);
  const auto& usage = activity.usage;
  if (!usage) return fmt::format("{}: {}", subject, trim(activity.text));
  return fmt::format("{}: {} in, {} cached, {} out, {}", subject, usage->input_tokens, usage->cached_tokens,
                     usage->output_tokens,
                     usage->cost_usd ? format_dollars(*usage->cost_usd) : "cost unknown");
}

}  // namespace tgrun
