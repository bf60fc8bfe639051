#include "runtime/assist/acp/tool_call.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/words.hpp"

namespace tgrun::acp {
namespace {

/// A script, a list of scripts, or a program with its arguments.
std::string command_in(JsonValue input) {
  const JsonValue command = is_there(input["command"]) ? input["command"] : input["cmd"];
  std::string script(json_text(command));
  for (const JsonValue& words : {command, input["args"]}) {
    for (const JsonValue& word : json_items(words)) script += ' ' + shell_word(json_text(word));
  }
  for (const JsonValue& line : json_items(input["commands"])) script.append("\n").append(json_text(line));
  return is_there(command) || is_there(input["commands"]) ? std::string(trim(script)) : "";
}

std::string output_in(JsonValue fields) {
  std::string text;
  for (const JsonValue& part : json_items(fields["content"])) {
    text += json_text(part["type"]) == "diff" ? fmt::format("changed {}\n", json_text(part["path"]))
                                              : std::string(json_text(part["content"]["text"]));
  }
  if (!text.empty()) return text;
  const JsonValue raw = fields["rawOutput"];
  return raw.is_string() ? std::string(json_text(raw)) : json_source(raw);
}

/// The protocol has no mark for a server's tool, but each agent puts the server's name into the tool's:
/// `db_query`, `mcp__db__query`, `mcp.db.query`, `Tool: db/query`, `query (db MCP Server)`. Anywhere else
/// in a title, the name may be part of a path or a command that the model wrote.
bool is_tool_of(std::string_view label, const std::string& server) {
  if (consume(label, "Tool: ")) return label.starts_with(server + '/');
  if (consume(label, "mcp__")) return label.starts_with(server + "__");
  if (consume(label, "mcp.")) return label.starts_with(server + '.');
  consume(label, "mcp_");
  const std::string_view first = take_until(label, ' ');
  if (first.contains('/')) return false;
  return first.starts_with(server + '_') || label.starts_with(fmt::format("({} MCP Server)", server));
}

bool is_of_a_granted_server(const ToolCall& call, const AcpJob& job) {
  return std::ranges::any_of(job.servers, [&](const GrantedServer& server) {
    return is_tool_of(call.name.empty() ? call.title : call.name, server.name);
  });
}

}  // namespace

void ToolCall::update(JsonValue fields) {
  const auto take = [](std::string& field, std::string_view news) {
    if (!news.empty() && news != "{}") field = news;
  };
  take(name, json_text(fields["name"]));
  take(title, json_text(fields["title"]));
  take(kind, json_text(fields["kind"]));
  take(status, json_text(fields["status"]));
  take(input, json_source(fields["rawInput"]));
  take(command, command_in(fields["rawInput"]));
  if (kind == "execute") take(command, json_text(fields["rawInput"]));
  take(output, output_in(fields));
}

std::string objection_to(const ToolCall& call, const AcpJob& job) {
  if (is_one_of(call.kind, "read search think")) return {};
  if (is_one_of(call.kind, "edit delete move switch_mode"))
    return job.can.write ? "" : "this role may not change files";
  if (call.kind == "fetch") return job.searches_web ? "" : "this task is not granted the web";
  if (call.kind == "execute") {
    if (!job.can.exec) return "this role may not run commands";
  } else if (!(job.can.write && job.can.exec) && !is_of_a_granted_server(call, job)) {
    return "this role has no such tool";  // It could do anything.
  }
  const bool title_is_command = call.command.empty() && call.kind == "execute";
  const std::string objection = job.policy.objection_to(title_is_command ? call.title : call.command);
  return objection.empty() ? "" : "the command policy refuses this: " + objection;
}

std::string permission_result(JsonValue options, bool is_allowed) {
  // Once rather than always, so that it asks about the next call too.
  for (const std::string_view kind :
       split(is_allowed ? "allow_once allow_always" : "reject_once reject_always", ' ')) {
    for (const JsonValue& option : json_items(options)) {
      if (json_text(option["kind"]) == kind)
        return json_object(
            {{"outcome", {{"outcome", "selected"}, {"optionId", json_text(option["optionId"])}}}});
    }
  }
  return std::string(permission_cancelled);
}

}  // namespace tgrun::acp
