#include "runtime/workers/codex.hpp"

#include <fmt/core.h>

#include "runtime/workers/json_lines.hpp"

namespace tgrun {
namespace {

/// codex counts cached tokens among the input, and reports no cost.
Usage read_usage(JsonValue tokens) {
  const auto input = json_count(tokens["input_tokens"]);
  const auto cached = std::min(json_count(tokens["cached_input_tokens"]), input);
  return {.input_tokens = input - cached,
          .cached_tokens = cached,
          .output_tokens = json_count(tokens["output_tokens"])};
}

}  // namespace

std::vector<std::string> CodexWorker::command_line(Role role) const {
  std::vector<std::string> line{"/usr/bin/env", "codex", "exec"};
  if (!spec_.model.empty()) line.insert(line.end(), {"--model", spec_.model});
  line.insert(line.end(), spec_.args.begin(), spec_.args.end());
  line.insert(line.end(), {"--json", "--skip-git-repo-check", "-c", R"(approval_policy="never")", "-s",
                           role == Role::reviewer ? "read-only" : "workspace-write", "-"});
  return line;
}

Result<Reply> CodexWorker::read(const Path& output) const {
  Reply reply{.report = "", .transport_fault = ended_without_result};
  // Events of the type "error" may be mere warnings; only the end of the turn decides.
  TGRUN_TRY(read_json_lines(output, [&](JsonValue line) {
    const std::string_view type = json_text(line["type"]);
    if (type == "item.completed" && json_text(line["item"]["type"]) == "agent_message") {
      reply.report = json_text(line["item"]["text"]);
    } else if (type == "turn.completed") {
      reply.usage = read_usage(line["usage"]);
      reply.transport_fault.clear();
    } else if (type == "turn.failed") {
      reply.transport_fault = fmt::format("reported an error: {}", json_text(line["error"]["message"]));
    }
  }));
  return reply;
}

}  // namespace tgrun
