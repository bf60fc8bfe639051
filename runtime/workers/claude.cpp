#include "runtime/workers/claude.hpp"

#include <fmt/core.h>

#include "runtime/workers/json_lines.hpp"

namespace tgrun {
namespace {

/// For a model that it has no price for, claude reports a made-up cost.
bool has_true_cost(JsonValue result) {
  const auto models = json_as<simdjson::dom::object>(result["modelUsage"]);
  if (!models) return true;
  bool all_priced = true;
  for (const auto model : *models) all_priced &= json_text(model.value["costBasis"]) != "unknown";
  return all_priced;
}

Usage read_usage(JsonValue result) {
  const JsonValue tokens = result["usage"];
  return {
      .input_tokens = json_count(tokens["input_tokens"]) + json_count(tokens["cache_creation_input_tokens"]),
      .cached_tokens = json_count(tokens["cache_read_input_tokens"]),
      .output_tokens = json_count(tokens["output_tokens"]),
      .cost_usd = has_true_cost(result) ? json_as<double>(result["total_cost_usd"]) : std::nullopt};
}

Reply read_result(JsonValue result) {
  const std::string_view text = json_text(result["result"]);
  const std::string_view subtype = json_text(result["subtype"]);
  Reply reply{.report = std::string(text), .usage = read_usage(result)};
  if (subtype.starts_with("error_max_")) {
    reply.failure = fmt::format("it reached a limit of its own ({})", subtype);
  } else if (json_as<bool>(result["is_error"]).value_or(false) || subtype.starts_with("error")) {
    // A failure of the API has the subtype "success".
    reply.transport_fault = fmt::format("reported an error: {}", text.empty() ? subtype : text);
  }
  return reply;
}

}  // namespace

std::vector<std::string> ClaudeWorker::command_line(Role role) const {
  std::vector<std::string> line{"/usr/bin/env", "claude", "-p"};
  if (!spec_.model.empty()) line.insert(line.end(), {"--model", spec_.model});
  line.insert(line.end(), spec_.args.begin(), spec_.args.end());
  line.insert(line.end(), {"--output-format", "stream-json", "--verbose", "--strict-mcp-config"});
  if (role == Role::reviewer) {
    // Without --restricted, settings in the tree under review could run commands or allow writes.
    line.insert(line.end(), {"--restricted", "--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob"});
  } else {
    line.insert(line.end(), {"--permission-mode", "acceptEdits", "--allowedTools", "Bash"});
  }
  return line;
}

Result<Reply> ClaudeWorker::read(const Path& output) const {
  Reply reply{.report = "", .transport_fault = ended_without_result};
  TGRUN_TRY(read_json_lines(output, [&](JsonValue line) {
    if (json_text(line["type"]) == "result") reply = read_result(line);
  }));
  return reply;
}

}  // namespace tgrun
