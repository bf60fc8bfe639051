#include <fmt/format.h>

#include "runtime/attempt/workers/acp.hpp"
#include "runtime/attempt/workers/adapters.hpp"
#include "runtime/attempt/workers/provider_fault.hpp"
#include "runtime/base/json/json_merge.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

/// The last rule that fits a tool counts.
void write_permissions(JsonWriter& json, const Assignment& assignment) {
  const auto allow = [&](std::string_view tools) {
    for (const std::string_view tool : split(tools, ' ')) json.field(tool, "allow");
  };
  json.field("*", "deny");
  allow("read grep glob list todowrite");
  if (assignment.can.write) allow("edit");
  if (assignment.can.exec) allow("bash external_directory skill");
  if (assignment.is_review)
    json.key("external_directory").object({{(assignment.root / "*").native(), "allow"}});
  if (assignment.searches_web) allow("websearch webfetch");
  for (const GrantedServer& server : assignment.servers) {
    if (server.tools.empty()) allow(server.name + "_*");
    for (const std::string& tool : server.tools) allow(fmt::format("{}_{}", server.name, tool));
  }
}

/// What it would load by itself if the tree's settings were on: from its directory up, the files of the first
/// of these names that has any.
std::vector<std::string> instruction_files(const Assignment& assignment) {
  std::vector<std::string> files;
  for (const char* name : {"AGENTS.md", "CLAUDE.md", "CONTEXT.md"}) {
    for (Path folder = assignment.directory; is_within(folder, assignment.root);
         folder = folder.parent_path()) {
      if (path_exists(folder / name)) files.push_back(folder / name);
      if (!folder.has_relative_path()) break;
    }
    if (!files.empty()) break;
  }
  return files;
}

/// The user's own text in this variable, which may name a provider, with what the role needs.
Result<std::string> config_for(const WorkerSpec& worker, const Assignment& assignment,
                               std::vector<std::string> instructions, const std::string& users) {
  JsonParser parser;
  const auto own = json_as<simdjson::dom::object>(parser.parse(users));
  if (!own) return bad_input("OPENCODE_CONFIG_CONTENT is not a JSON object");
  for (const JsonValue& file : json_items((*own)["instructions"])) instructions.emplace_back(json_text(file));
  return json_object([&](JsonWriter& json) {
    for (const auto entry : *own) {
      if (!is_one_of(entry.key, "permission mcp agent instructions"))
        json.key(entry.key).raw(simdjson::minify(entry.value));
    }
    json.field("instructions", instructions);
    // An agent of its own, since the rules of the user's config would be merged into any other.
    json.key("agent").object([&] {
      json.key("tgrun").object([&] {
        json.key("permission").object([&] { write_permissions(json, assignment); });
        // For a model that has no variant of this name, as most behind a gateway.
        if (!worker.effort.empty()) json.key("options").object({{"reasoningEffort", worker.effort}});
      });
    });
    json.key("mcp").object([&] {
      for (const GrantedServer& server : assignment.servers) {
        const std::array<std::string, 2> command{"/bin/sh", server.script};
        const Duration timeout = server.may_hold_calls ? held_call_timeout : std::chrono::minutes(2);
        json.key(server.name).object({{"type", "local"}, {"command", command}, {"timeout", timeout}});
      }
    });
  });
}

/// It writes beside its settings, its cache and its recent models at each start.
void make_folders_writable(Sandbox& sandbox, Environment& environment, const Path& folder) {
  const auto own_folder = [&](const char* variable, const char* usual) {
    return Path(environment.find(variable).value_or(environment.find("HOME").value_or("") + usual)) /
           "opencode";
  };
  sandbox.make_private(own_folder("XDG_CONFIG_HOME", "/.config"));
  sandbox.make_private(own_folder("XDG_CACHE_HOME", "/.cache"));
  std::error_code error;
  create_directory(folder / "opencode", error);
  copy_file(own_folder("XDG_STATE_HOME", "/.local/state") / "model.json", folder / "opencode/model.json",
            error);
  environment.set("XDG_STATE_HOME", folder);
}

/// Sets the variables that hold its settings. `more` is JSON to lay over those.
Result<> equip_opencode(const WorkerSpec& worker, const Assignment& assignment, Environment& environment,
                        std::vector<std::string> instructions, std::string_view more = {}) {
  const std::string users = environment.find("OPENCODE_CONFIG_CONTENT").value_or("{}");
  environment.set(
      "OPENCODE_CONFIG_CONTENT",
      merged_json(TGRUN_TRY(config_for(worker, assignment, std::move(instructions), users)), more));
  // Settings in the tree could run commands or allow writes.
  environment.set("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
  if (assignment.searches_web) environment.set("OPENCODE_ENABLE_EXA", "1");
  if (assignment.sandbox != nullptr)
    make_folders_writable(*assignment.sandbox, environment, assignment.folder);
  return {};
}

/// The opencode CLI.
class OpencodeWorker final : public Worker {
 public:
  using Worker::Worker;

  Result<CommandLine> start(const Assignment& assignment, Environment& environment) override {
    CommandLine line = cli({"run"});
    append(line, {"--pure", "--format", "json", "--title", "tgrun", "--agent", "tgrun", "--print-logs",
                  "--log-level", "ERROR"});
    if (!spec().effort.empty()) append(line, {"--variant", spec().effort});
    std::vector<std::string> instructions;
    if (assignment.is_review) {
      // With each file that it reads, it would load any AGENTS.md between that and its own directory.
      instructions.push_back(TGRUN_TRY(start_outside_tree(assignment, line)));
    } else {
      instructions = instruction_files(assignment);
    }
    TGRUN_TRY(equip_opencode(spec(), assignment, environment, std::move(instructions)));
    return line;
  }

  void on_output(JsonValue line) override {
    const std::string_view type = json_text(line["type"]);
    const JsonValue part = line["part"];
    Transcript& said = transcript();
    if (type == "step_start") said.is_complete = false;
    if (type == "step_finish") on_step(part);
    if (type == "text") {
      if (std::exchange(is_new_step_, false)) said.drop_report();
      said.report.append(said.report.empty() ? "" : "\n").append(json_text(part["text"]));
    }
    if (type == "tool_use") {
      said.add(Activity::Kind::tool, json_text(part["tool"]), json_source(part["state"]["input"]));
      said.add(Activity::Kind::result, {},
               fmt::format("{}{}", json_text(part["state"]["output"]), json_text(part["state"]["error"])));
    }
    if (type == "error") {
      const JsonValue data = line["error"]["data"];
      said.is_complete = true;
      said.fault =
          classify_error(static_cast<int>(json_count(data["statusCode"])),
                         fmt::format("{}: {} {}", json_text(line["error"]["name"]),
                                     json_text(data["message"]), json_text(data["responseBody"])),
                         read_retry_after(json_text(data["responseHeaders"]["retry-after"]), wall_clock()));
    }
  }

  /// Only its log shows that it is waiting to try its provider again.
  void on_exit(const Ending& ending) override {
    const std::string_view last = last_lines(ending.errors, 1);
    if (!ending.errors_came_last || !last.contains("message=\"stream error\"")) return;
    transcript().retrying = {Fault::Kind::provider,
                             fmt::format("was turned away: {}", trim(last.substr(last.rfind('=') + 1)))};
  }

 private:
  void on_step(JsonValue step) {
    const JsonValue tokens = step["tokens"];
    // It gives 0 for a model that it has no price for.
    const auto cost = json_dollars(step["cost"]);
    transcript().add_call(
        std::to_string(++steps_),
        {"", json_count(tokens["input"]), json_count(tokens["cache"]["read"]),
         json_count(tokens["cache"]["write"]), json_count(tokens["output"]) + json_count(tokens["reasoning"]),
         cost > 0.0 || spec().reports_cost ? cost : std::nullopt});
    if (std::exchange(is_new_step_, true)) transcript().drop_report();
    transcript().is_complete = json_text(step["reason"]) == "stop";
    // It goes on by itself after some errors, such as a full context.
    if (transcript().is_complete) transcript().fault.reset();
  }

  std::size_t steps_ = 0;
  bool is_new_step_ = true;
};

/// `opencode acp`.
class OpencodeOverAcp final : public AcpWorker {
 public:
  using AcpWorker::AcpWorker;

 private:
  Result<> fit(const Assignment& assignment, Environment& environment, AcpJob& job) override {
    // A title would cost a call.
    const std::string more = fmt::format(
        R"({{"default_agent":"tgrun","agent":{{"title":{{"disable":true}},"tgrun":{{"permission":{{{}}}}}}}}})",
        assignment.can.exec ? R"("bash":"ask")" : "");
    TGRUN_TRY(equip_opencode(
        spec(), assignment, environment,
        assignment.is_review ? std::vector<std::string>() : instruction_files(assignment), more));
    add_arguments(job, {"--pure"});
    job.servers.clear();
    job.modes = "tgrun";
    job.effort.clear();
    return {};
  }

  /// Its cost is the session's, but its tokens are those of the last call alone.
  void on_usage(ModelCall sum) override {
    if (has_used_tools()) sum = {.cost_usd = sum.cost_usd, .is_counted = false};
    AcpWorker::on_usage(std::move(sum));
  }
};

}  // namespace

const CliHome opencode_home{.package = "opencode-ai",
                            .login_command = "opencode auth login",
                            .variable = "XDG_DATA_HOME",
                            .usual = ".local/share",
                            .inner = "opencode",
                            .login = "auth.json",
                            .settings = "bin",
                            .keys =
                                "OPENCODE_API_KEY ANTHROPIC_API_KEY OPENAI_API_KEY OPENROUTER_API_KEY "
                                "GOOGLE_GENERATIVE_AI_API_KEY"};

std::unique_ptr<Worker> opencode_over_acp(const Plan& plan, const WorkerSpec& spec) {
  return std::make_unique<OpencodeOverAcp>(plan, spec);
}

std::unique_ptr<Worker> opencode_worker(const Plan& plan, const WorkerSpec& spec) {
  return std::make_unique<OpencodeWorker>(plan, spec);
}

}  // namespace tgrun
