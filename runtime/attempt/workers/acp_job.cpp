#include "runtime/attempt/workers/acp_job.hpp"

#include "runtime/base/io/file.hpp"
#include "runtime/base/json/json_reader.hpp"
#include "runtime/base/json/json_writer.hpp"

namespace tgrun {

std::string AcpJob::json() const {
  return json_object([&](JsonWriter& out) {
    out.field("command", command);
    out.field("folder", folder);
    out.field("preamble", preamble);
    out.field("write", can.write);
    out.field("exec", can.exec);
    out.field("websearch", searches_web);
    out.field("deny", policy.deny);
    out.field("allow", policy.allow);
    out.key("servers").objects(servers, [&](const GrantedServer& server) {
      out.field("name", server.name);
      out.field("script", server.script.native());
    });
    out.field("modes", modes);
    out.field("model", model);
    out.field("effort", effort);
    out.field("has_key", has_key);
    out.field("meta", meta);
  });
}

Result<AcpJob> AcpJob::read(const Path& file) {
  JsonParser parser;
  const JsonValue saved = parser.parse(TGRUN_TRY(read_file(file)));
  const auto text = [&](const char* key) { return std::string(json_text(saved[key])); };
  AcpJob job{.command = text("command"),
             .folder = text("folder"),
             .preamble = text("preamble"),
             .can = {json_flag_of(saved["write"]), json_flag_of(saved["exec"])},
             .searches_web = json_flag_of(saved["websearch"]),
             .modes = text("modes"),
             .model = text("model"),
             .effort = text("effort"),
             .has_key = json_flag_of(saved["has_key"]),
             .meta = text("meta")};
  if (job.command.empty()) return bad_input(file.native() + " is no job that the engine wrote");
  for (const JsonValue& words : json_items(saved["deny"])) job.policy.deny.emplace_back(json_text(words));
  for (const JsonValue& words : json_items(saved["allow"])) job.policy.allow.emplace_back(json_text(words));
  for (const JsonValue& server : json_items(saved["servers"]))
    job.servers.push_back({std::string(json_text(server["name"])), json_text(server["script"])});
  return job;
}

}  // namespace tgrun
