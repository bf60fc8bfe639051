#include "runtime/workers/gemini.hpp"

#include <fmt/format.h>
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>
#include <rapidjson/stringbuffer.h>

#include "runtime/text/ascii.hpp"
#include "runtime/workers/provider_fault.hpp"

namespace tgrun {
namespace {

/// The user's settings, with just the granted servers and few retries of its own.
Result<> rewrite_settings(const Assignment& assignment) {
  const Path file = assignment.state / "settings.json";
  const std::string stored = read_file(file).value_or("{}");
  std::string_view text = stored;
  consume(text, byte_order_mark);
  rapidjson::Document settings;
  settings.Parse<rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag>(text.data(),
                                                                                      text.size());
  if (!settings.IsObject()) return bad_input("gemini's settings.json is not a JSON object");
  rapidjson::Document servers;
  servers.Parse(servers_json(assignment.servers, "includeTools").c_str());
  rapidjson::Pointer("/mcpServers").Set(settings, static_cast<const rapidjson::Value&>(servers));
  rapidjson::Pointer("/general/maxAttempts").GetWithDefault(settings, 2);
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  settings.Accept(writer);
  TGRUN_TRY(remove_tree(file));  // The copy may be read-only.
  return write_file(file, buffer.GetString());
}

/// Its plan mode is not read-only, so everything is denied that the role does not have.
std::string policy_for(const Assignment& assignment) {
  std::string rules = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 900\n";
  const auto allow = [&](std::string_view subject) {
    rules +=
        fmt::format("[[rule]]\n{}\ndecision = \"allow\"\npriority = 950\nallowRedirection = true\n", subject);
  };
  allow(R"(toolName = ["read_file", "list_directory", "glob", "grep_search"])");
  if (assignment.can.write) allow(R"(toolName = ["write_file", "replace"])");
  if (assignment.can.exec) allow(R"(toolName = "run_shell_command")");
  if (assignment.searches_web) allow(R"(toolName = ["google_web_search", "web_fetch"])");
  for (const GrantedServer& server : assignment.servers)
    allow(fmt::format("toolName = \"*\"\nmcpName = \"{}\"", server.name));
  return rules;
}

}  // namespace

Result<CommandLine> GeminiWorker::start(const Assignment& assignment, Environment& /*environment*/) {
  state_ = assignment.state;
  const Path policy = assignment.folder / "policy.toml";
  TGRUN_TRY(rewrite_settings(assignment));
  TGRUN_TRY(write_file(policy, policy_for(assignment)));
  CommandLine line = cli({});
  append(line, {"--skip-trust", "-o", "stream-json", "--approval-mode",
                assignment.can.write ? "auto_edit" : "default", "--admin-policy", policy});
  // The tree's own settings may name servers too, and an empty list would allow them all.
  append(line, {"--allowed-mcp-server-names", "(none)"});
  for (const GrantedServer& server : assignment.servers)
    append(line, {"--allowed-mcp-server-names", server.name});
  return line;
}

void GeminiWorker::hear(JsonValue line) {
  const std::string_view type = json_text(line["type"]);
  if (type == "message" && json_text(line["role"]) == "assistant")
    transcript().report += json_text(line["content"]);
  if (type == "tool_use") {
    transcript().report.clear();
    transcript().add(Activity::Kind::tool, json_text(line["tool_name"]), json_source(line["parameters"]));
  }
  if (type == "tool_result")
    transcript().add(Activity::Kind::result, {},
                     fmt::format("{}{}", json_text(line["output"]), json_text(line["error"]["message"])));
  if (type == "result") hear_result(line);
}

void GeminiWorker::hear_result(JsonValue result) {
  transcript().is_complete = true;
  if (json_text(result["status"]) != "success")
    error_ = fmt::format("{} ", json_text(result["error"]["message"]));
  const auto total_of = [](std::string_view model, const auto& tokens) {
    // Thinking is billed as output, and shows only in the total.
    const std::uint64_t input = json_count(tokens["input_tokens"]);
    const std::uint64_t all =
        std::max(json_count(tokens["total_tokens"]), input + json_count(tokens["output_tokens"]));
    return call_with_total_input(std::string(model), input, json_count(tokens["cached"]), all - input);
  };
  std::vector<ModelCall> totals;
  if (const auto models = json_as<simdjson::dom::object>(result["stats"]["models"])) {
    for (const auto model : *models) totals.push_back(total_of(model.key, model.value));
  } else if (is_there(result["stats"])) {
    totals.push_back(total_of({}, result["stats"]));
  }
  transcript().set_totals(std::move(totals));
}

bool GeminiWorker::look_aside() {
  if (session_.file().empty()) {
    for (const Path& file : find_paths(state_, "tmp/*/chats/session-*.jsonl")) session_ = Tail(file);
  }
  return session_.read([&](std::string_view text) {
    const JsonValue line = parser_.parse(text);
    const JsonValue tokens = line["tokens"];
    if (!is_there(tokens)) return;
    transcript().add_call(
        std::string(json_text(line["id"])),
        call_with_total_input(std::string(json_text(line["model"])), json_count(tokens["input"]),
                              json_count(tokens["cached"]),
                              json_count(tokens["output"]) + json_count(tokens["thoughts"])));
  });
}

void GeminiWorker::hear_end(const Ending& ending) {
  constexpr int no_login = 41;
  constexpr int turn_limit = 53;
  if (ending.exit.code == no_login) {
    transcript().is_complete = true;
    transcript().fault = {Fault::Kind::access,
                          fmt::format("has no valid key or login: {}", trim(last_lines(ending.errors, 2)))};
  } else if (ending.exit.code == turn_limit) {
    transcript().failure = "it reached its limit of turns";
  } else if (!error_.empty()) {
    // Its exit status is the low byte of the HTTP status.
    int status = 0;
    for (const int known : {400, 401, 403, 408, 429, 500, 502, 503, 504}) {
      if (!ending.exit.signal && known % 256 == ending.exit.code) status = known;
    }
    transcript().fault = classify_error(status, error_);
  }
}

}  // namespace tgrun
