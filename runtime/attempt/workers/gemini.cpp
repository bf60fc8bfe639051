#include <fmt/format.h>

#include "runtime/attempt/workers/acp.hpp"
#include "runtime/attempt/workers/adapters.hpp"
#include "runtime/attempt/workers/provider_fault.hpp"
#include "runtime/attempt/workers/settings_file.hpp"
#include "runtime/base/io/tail.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/env_file.hpp"
#include "runtime/machine/reach/variables.hpp"

namespace tgrun {
namespace {

/// An administrator's policies outrank ours, but cannot allow a tool that is not there.
void exclude_tools(const Assignment& assignment, SettingsFile& settings) {
  const auto exclude = [&](std::string_view tools) {
    for (const std::string_view tool : split(tools, ' ')) settings.add("/tools/exclude", to_json(tool));
  };
  if (!assignment.can.write) exclude("write_file replace");
  if (!assignment.can.exec) exclude("run_shell_command");
  if (!assignment.searches_web) exclude("google_web_search web_fetch");
}

/// It has no option for this. Each model that takes a level of thinking inherits from `chat-base-3`.
void set_thinking_level(const WorkerSpec& worker, SettingsFile& settings) {
  std::string level = worker.effort;
  for (char& c : level) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  const std::string config =
      json_object({{"generateContentConfig", {{"thinkingConfig", {{"thinkingLevel", level}}}}}});
  for (const std::string& model : {std::string("chat-base-3"), worker.model}) {
    if (model.empty()) continue;
    settings.add("/modelConfigs/customOverrides",
                 json_object({{"match", {{"model", model}}}, {"modelConfig", RawJson{config}}}));
  }
}

/// In a folder that it does not trust, it takes no instructions, settings, hooks or skills from the tree.
void distrust_tree(SettingsFile& settings, Environment& environment) {
  environment.set("GEMINI_CLI_TRUST_WORKSPACE", "false");
  settings.set("/security/folderTrust/enabled", "false");  // Or it would refuse to start there.
  settings.set("/advanced/ignoreLocalEnv", "true");
  const std::string system_prompt = environment.find("GEMINI_SYSTEM_MD").value_or("");
  if (!system_prompt.starts_with('/') && !system_prompt.starts_with('~'))
    environment.unset("GEMINI_SYSTEM_MD");
}

/// `--skip-trust` comes into force only after the settings are read, so the tree's hooks then stay out.
void ignore_trees_settings(SettingsFile& settings, Environment& environment) {
  settings.set("/security/folderTrust/enabled", "true");
  environment.unset("GEMINI_CLI_TRUST_WORKSPACE");
}

/// The user's settings, with just the role's tools, the granted servers and few retries of its own.
Result<> rewrite_settings(const WorkerSpec& worker, const Assignment& assignment, Environment& environment) {
  const Path file = assignment.state / "settings.json";
  SettingsFile settings;
  TGRUN_TRY(settings.read(file));
  settings.set("/mcpServers", servers_json(assignment.servers, "includeTools"));
  settings.set_default("/general/maxAttempts", "2");
  exclude_tools(assignment, settings);
  if (!worker.effort.empty()) set_thinking_level(worker, settings);
  if (assignment.is_review || assignment.sandbox != nullptr)
    load_gemini_env_file(assignment.state, environment);
  if (assignment.is_review) {
    distrust_tree(settings, environment);
  } else if (!assignment.can.exec) {
    ignore_trees_settings(settings, environment);
  }
  return settings.write(file);
}

/// Its plan mode is not read-only, so everything is denied that the role does not have.
std::string policy_for(const Assignment& assignment, std::string_view on_commands) {
  std::string rules = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 900\n";
  const auto allow = [&](std::string_view subject, std::string_view decision = "allow") {
    rules += fmt::format("[[rule]]\n{}\ndecision = \"{}\"\npriority = 950\nallowRedirection = true\n",
                         subject, decision);
  };
  allow(R"(toolName = ["read_file", "list_directory", "glob", "grep_search"])");
  if (assignment.can.write) allow(R"(toolName = ["write_file", "replace"])");
  if (assignment.can.exec) allow(R"(toolName = "run_shell_command")", on_commands);
  if (assignment.searches_web) allow(R"(toolName = ["google_web_search", "web_fetch"])");
  // Over ACP no rule matches a server by its name. Only the granted ones are started.
  if (!assignment.servers.empty()) allow("toolName = \"*\"\nmcpName = \"*\"");
  return rules;
}

/// Writes its settings and its policy, and gives the arguments that go with them. `on_commands` is the
/// policy's decision for a role that may run them.
Result<CommandLine> equip_gemini(const WorkerSpec& worker, const Assignment& assignment,
                                 Environment& environment, std::string_view on_commands) {
  const Path policy = assignment.folder / "policy.toml";
  TGRUN_TRY(rewrite_settings(worker, assignment, environment));
  TGRUN_TRY(write_file(policy, policy_for(assignment, on_commands)));
  CommandLine words{"--approval-mode", assignment.can.write ? "auto_edit" : "default"};
  if (!assignment.is_review) words.emplace_back("--skip-trust");
  // It ignores the first on a machine that has policies of its own.
  append(words, {"--admin-policy", policy, "--policy", policy});
  // The tree's own settings may name servers too, and an empty list would allow them all.
  append(words, {"--allowed-mcp-server-names", "(none)"});
  for (const GrantedServer& server : assignment.servers)
    append(words, {"--allowed-mcp-server-names", server.name});
  return words;
}

/// It prints its usage only at the end, so each call is read from its session file.
class GeminiSession {
 public:
  /// `id` is the session's, or a shell pattern.
  bool read(const Path& state, std::string_view id, Transcript& said) {
    constexpr std::size_t id_bytes_in_name = 8;
    if (file_.file().empty() && !id.empty()) {
      const std::string pattern =
          fmt::format("tmp/*/chats/session-*-{}.jsonl", id.substr(0, id_bytes_in_name));
      for (const Path& file : find_paths(state, pattern)) file_ = Tail(file);
    }
    return file_.read([&](std::string_view text) {
      const JsonValue line = parser_.parse(text);
      const JsonValue tokens = line["tokens"];
      if (!is_there(tokens)) return;
      said.add_call(std::string(json_text(line["id"])),
                    call_with_total_input(std::string(json_text(line["model"])), json_count(tokens["input"]),
                                          json_count(tokens["cached"]),
                                          json_count(tokens["output"]) + json_count(tokens["thoughts"])));
    });
  }

 private:
  Tail file_;
  JsonParser parser_;
};

/// The Gemini CLI.
class GeminiWorker final : public Worker {
 public:
  using Worker::Worker;

  Result<CommandLine> start(const Assignment& assignment, Environment& environment) override {
    state_ = assignment.state;
    CommandLine line = cli({});
    append(line, {"-o", "stream-json"});
    std::ranges::move(TGRUN_TRY(equip_gemini(spec(), assignment, environment, "allow")),
                      std::back_inserter(line));
    return line;
  }

  void on_output(JsonValue line) override {
    const std::string_view type = json_text(line["type"]);
    has_begun_ |= !type.empty();
    if (type == "message" && json_text(line["role"]) == "assistant")
      transcript().report += json_text(line["content"]);
    if (type == "tool_use") {
      transcript().drop_report();
      transcript().add(Activity::Kind::tool, json_text(line["tool_name"]), json_source(line["parameters"]));
    }
    if (type == "tool_result")
      transcript().add(Activity::Kind::result, {},
                       fmt::format("{}{}", json_text(line["output"]), json_text(line["error"]["message"])));
    if (type == "result") on_result(line);
  }

  bool poll_files() override { return session_.read(state_, "*", transcript()); }

  void on_exit(const Ending& ending) override {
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
    } else if (!has_begun_) {
      // A login that Google refuses ends it with a mere trace of the stack.
      for (const std::string_view line : split(ending.errors, '\n')) {
        Fault fault = classify_error(0, line);
        if (fault.kind == Fault::Kind::access && !transcript().fault) transcript().fault = std::move(fault);
      }
    }
  }

 private:
  void on_result(JsonValue result) {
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

  Path state_;
  bool has_begun_ = false;
  std::string error_;
  GeminiSession session_;
};

/// `gemini --acp`.
class GeminiOverAcp final : public AcpWorker {
 public:
  using AcpWorker::AcpWorker;

  bool poll_files() override { return calls_.read(state(), session(), transcript()); }

 private:
  Result<> fit(const Assignment& assignment, Environment& environment, AcpJob& job) override {
    pass_provider(environment, "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY");
    add_arguments(job, TGRUN_TRY(equip_gemini(spec(), assignment, environment, "ask_user")));
    if (!job.model.empty()) add_arguments(job, {"--model", job.model});
    job.servers.clear();
    job.modes = job.model = job.effort = "";
    return {};
  }

  /// Its session file tells more, such as the model of each call.
  void on_usage(ModelCall sum) override {
    if (!transcript().usage()) transcript().set_totals({std::move(sum)});
  }

  GeminiSession calls_;
};

}  // namespace

const CliHome gemini_home{
    .package = "@google/gemini-cli",
    .login_command = "gemini",
    .variable = "GEMINI_CLI_HOME",
    .inner = ".gemini",
    .login = "oauth_creds.json",
    .settings = "settings.json google_accounts.json gemini-credentials.json installation_id GEMINI.md .env",
    .keys = "GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_CLOUD_PROJECT",
    .is_rewritten = true,
    .refresh_token = "/refresh_token",
    .renewal_time = "/expiry_date"};

std::unique_ptr<Worker> gemini_over_acp(const Plan& plan, const WorkerSpec& spec) {
  return std::make_unique<GeminiOverAcp>(plan, spec);
}

std::unique_ptr<Worker> gemini_worker(const Plan& plan, const WorkerSpec& spec) {
  return std::make_unique<GeminiWorker>(plan, spec);
}

void load_gemini_env_file(const Path& state, Environment& environment) {
  const bool is_its_own = path_exists(state / ".env");
  for (const Variable& variable : read_env_file((is_its_own ? state : users_home(environment)) / ".env")) {
    // The one in the home folder holds other programs' keys too.
    const bool is_for_it = is_its_own || fits_one_of(variable.name, "GEMINI_* GOOGLE_*");
    if (is_for_it && !environment.find(variable.name)) environment.set(variable.name, variable.value);
  }
}

}  // namespace tgrun
