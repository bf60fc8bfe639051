#include "runtime/attempt/workers/worker.hpp"

#include <fmt/format.h>

#include "runtime/attempt/workers/adapters.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {

std::unique_ptr<Worker> Worker::of(const Plan& plan, const WorkerSpec& spec) {
  switch (spec.kind) {
    case WorkerKind::claude: return claude_worker(plan, spec);
    case WorkerKind::codex: return codex_worker(plan, spec);
    case WorkerKind::gemini: return gemini_worker(plan, spec);
    case WorkerKind::opencode: return opencode_worker(plan, spec);
    case WorkerKind::openai:
    case WorkerKind::anthropic: return built_in_worker(plan, spec);
    case WorkerKind::acp: return acp_worker(plan, spec);
    case WorkerKind::command:
    case WorkerKind::callback: break;
  }
  return command_worker(plan, spec);
}

std::optional<CliHome> Worker::home_of(WorkerKind kind) {
  switch (kind) {
    case WorkerKind::claude: return claude_home;
    case WorkerKind::codex: return codex_home;
    case WorkerKind::gemini: return gemini_home;
    case WorkerKind::opencode: return opencode_home;
    default: return std::nullopt;
  }
}

CommandLine Worker::cli(const CommandLine& words) const {
  CommandLine line{"/usr/bin/env", std::string(name_of(spec().kind))};
  line.insert(line.end(), words.begin(), words.end());
  if (!spec().model.empty()) append(line, {"--model", spec().model});
  line.insert(line.end(), spec().args.begin(), spec().args.end());
  return line;
}

std::optional<std::string> Worker::argument(std::string_view name) const {
  bool comes_next = false;
  for (std::string_view word : spec().args) {
    if (comes_next) return std::string(word);
    comes_next = word == name;
    if (consume(word, name) && consume(word, "=")) return std::string(word);
  }
  return std::nullopt;
}

Result<Path> make_start_folder(const Assignment& assignment) {
  const Path folder = assignment.folder / "start";
  TGRUN_TRY(make_private_folder(folder));
  TGRUN_TRY(write_file(folder / "AGENTS.md",
                       fmt::format("The work to review is in {}, not in this folder. Run each command there, "
                                   "and give your tools absolute paths.\n",
                                   assignment.directory.native())));
  return folder / "AGENTS.md";
}

Result<Path> start_outside_tree(const Assignment& assignment, CommandLine& line) {
  Path note = TGRUN_TRY(make_start_folder(assignment));
  const std::string folder = note.parent_path();
  line.insert(line.begin(), {"/usr/bin/env", "--chdir=" + folder, "PWD=" + folder});
  return note;
}

std::string servers_json(const std::vector<GrantedServer>& servers, std::string_view tools_key) {
  return json_object([&](JsonWriter& json) {
    for (const GrantedServer& server : servers) {
      json.key(server.name).object([&] {
        json.field("command", "/bin/sh");
        json.field("args", std::array{server.script.native()});
        if (!tools_key.empty() && !server.tools.empty()) json.field(tools_key, server.tools);
        if (server.may_hold_calls) json.field("timeout", held_call_timeout);
      });
    }
  });
}

}  // namespace tgrun
