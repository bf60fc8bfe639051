#include "runtime/assist/forge/pull_request_record.hpp"

#include <fmt/format.h>

#include "runtime/base/io/file.hpp"
#include "runtime/base/json/json_reader.hpp"
#include "runtime/base/json/json_writer.hpp"

namespace tgrun {

namespace {

Path record_file(const RunFolder& folder) {
  return folder.root() / "pull-request.json";
}

std::vector<std::string> texts_in(JsonValue list) {
  std::vector<std::string> texts;
  for (const JsonValue& item : json_items(list)) texts.emplace_back(json_text(item));
  return texts;
}

}  // namespace

Result<PullRequestRecord> PullRequestRecord::load(const RunFolder& folder) {
  if (!path_exists(record_file(folder))) return {};
  JsonParser parser;
  JsonValue json = parser.parse(TGRUN_TRY(read_file(record_file(folder))));
  if (!is_there(json))
    return cannot_go_on(
        fmt::format("{} is damaged. Remove it; comments that tasks have answered then count as new.",
                    record_file(folder).native()));
  PullRequestRecord record{.push_remote = std::string(json_text(json["push_remote"])),
                           .target_remote = std::string(json_text(json["target_remote"])),
                           .head = std::string(json_text(json["head"])),
                           .base = std::string(json_text(json["base"])),
                           .pushed = texts_in(json["pushed"]),
                           .green = std::string(json_text(json["green"])),
                           .is_own_draft = json_flag_of(json["own_draft"])};
  for (JsonValue one : json_items(json["follow_ups"]))
    record.follow_ups.push_back({std::string(json_text(one["task"])), texts_in(one["subjects"])});
  return record;
}

Result<> PullRequestRecord::save(const RunFolder& folder) const {
  return replace_file(record_file(folder), json_object([&](JsonWriter& json) {
                        json.field("push_remote", push_remote);
                        json.field("target_remote", target_remote);
                        json.field("head", head);
                        json.field("base", base);
                        json.field("pushed", pushed);
                        json.field("green", green);
                        json.field("own_draft", is_own_draft);
                        json.key("follow_ups").objects(follow_ups, [&](const FollowUp& one) {
                          json.field("task", one.task);
                          json.field("subjects", one.subjects);
                        });
                      }));
}

}  // namespace tgrun
