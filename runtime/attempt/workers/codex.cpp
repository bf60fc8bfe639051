#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/attempt/workers/acp.hpp"
#include "runtime/attempt/workers/adapters.hpp"
#include "runtime/attempt/workers/json_reply.hpp"
#include "runtime/attempt/workers/provider_fault.hpp"
#include "runtime/base/io/tail.hpp"
#include "runtime/base/json/json_merge.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

ModelCall call_counted_in(JsonValue tokens) {
  return call_with_total_input({}, json_count(tokens["input_tokens"]),
                               json_count(tokens["cached_input_tokens"]), json_count(tokens["output_tokens"]),
                               json_count(tokens["cache_write_input_tokens"]));
}

/// Its errors are only text, as in "unexpected status 503" or "last status: 429".
Fault fault_of(std::string_view message) {
  const auto position = message.find("status");
  const auto rest =
      position == std::string_view::npos ? "" : trim_start(message.substr(position), "status\": ");
  return classify_error(parse_number<int>(rest.substr(0, 3)).value_or(0), message);
}

/// It would start the user's own servers for any role, and a read-only sandbox does not hold their tools.
std::vector<std::string_view> users_servers(std::string_view config) {
  std::vector<std::string_view> names;
  for (std::string_view header : split(config, '\n')) {
    header = trim(header);
    if (!consume(header, "[mcp_servers.")) continue;
    const std::string_view name = trim(take_until(header, ']'), "\"'");
    if (!name.contains('.')) names.push_back(name);
  }
  return names;
}

/// Whether these lines of settings leave it with OpenAI, or with a proxy in front of OpenAI.
bool is_at_openai(std::string settings) {
  std::erase_if(settings, [](char c) { return c == ' ' || c == '"' || c == '\'' || c == '\r'; });
  bool is_elsewhere = false;
  for (std::string_view line : split(settings, '\n')) {
    line = take_until(line, '#');
    if (line.ends_with("requires_openai_auth=true")) return true;
    is_elsewhere |= line == "--oss" || line.contains("openai_base_url=") ||
                    (line.contains("model_provider=") && !line.ends_with("=openai"));
  }
  return !is_elsewhere;
}

/// Inside ours, its own would deny commands the caches and all sockets, if it could start at all.
const char* own_sandbox_for(const Assignment& assignment) {
  if (assignment.sandbox != nullptr) return "danger-full-access";
  // It reads through its shell, so no role can be denied that.
  return assignment.can.read_only() ? "read-only" : "workspace-write";
}

/// They would outrank the variables that lead to the sandbox's proxy, which goes through the user's itself.
Result<> drop_proxy_lines(const Path& file) {
  if (!path_exists(file)) return {};
  const std::string text = TGRUN_TRY(read_file(file));
  std::string kept;
  for (const std::string_view line : split(text, '\n')) {
    if (!to_lower(line).contains("_proxy=")) kept.append(line) += '\n';
  }
  TGRUN_TRY(remove_tree(file));  // A copy of the user's file may be read-only.
  return write_file(file, kept);
}

/// Each value is JSON, and TOML too.
struct CodexSetting {
  std::string key;
  std::string value;
};

/// What is laid over the user's own `config`.
std::vector<CodexSetting> codex_settings(const WorkerSpec& worker, const Assignment& assignment,
                                         std::string_view config) {
  std::vector<CodexSetting> settings{{"features.unbounded_connection_retries", "false"},
                                     {"web_search", assignment.searches_web ? R"("live")" : R"("disabled")"}};
  if (assignment.sandbox == nullptr) settings.push_back({"sandbox_workspace_write.network_access", "true"});
  if (!worker.effort.empty()) settings.push_back({"model_reasoning_effort", to_json(worker.effort)});
  // It is to read the AGENTS.md where it starts whatever the user has set, and to look no higher.
  if (assignment.is_review)
    settings.insert(settings.end(), {{"project_root_markers", "[]"}, {"project_doc_max_bytes", "32768"}});
  for (const std::string_view name : users_servers(config)) {
    if (find_named(assignment.servers, name) == nullptr)
      settings.push_back({fmt::format("mcp_servers.{}.enabled", name), "false"});
  }
  for (const GrantedServer& server : assignment.servers) {
    const auto set = [&](std::string_view key, const auto& value) {
      settings.push_back({fmt::format("mcp_servers.{}.{}", server.name, key), to_json(value)});
    };
    set("command", "/bin/sh");
    set("args", std::array{server.script.native()});
    set("enabled", true);
    set("required", true);
    set("startup_timeout_sec", 120);
    set("default_tools_approval_mode", "approve");
    if (!server.tools.empty()) set("enabled_tools", server.tools);
    if (server.may_hold_calls) set("tool_timeout_sec", held_call_timeout / std::chrono::seconds(1));
  }
  return settings;
}

/// It prints its usage only after a turn that succeeds, so each call is read from its session file.
class CodexSession {
 public:
  bool read(const Path& state, const std::string& thread, Transcript& said) {
    if (file_.file().empty() && !thread.empty()) {
      for (const Path& file : find_paths(state, fmt::format("sessions/*/*/*/rollout-*-{}.jsonl", thread)))
        file_ = Tail(file);
    }
    return file_.read([&](std::string_view text) {
      const JsonValue line = parser_.parse(text);
      const JsonValue info = line["payload"]["info"];
      if (json_text(line["type"]) == "turn_context") said.model = json_text(line["payload"]["model"]);
      if (json_text(line["payload"]["type"]) == "token_count" && is_there(info)) {
        said.add_call(json_source(info["total_token_usage"]), call_counted_in(info["last_token_usage"]));
      }
    });
  }

 private:
  Tail file_;
  JsonParser parser_;
};

/// The Codex CLI.
class CodexWorker final : public Worker {
 public:
  using Worker::Worker;

  /// It sends the schema with every request. Other servers than OpenAI's, such as vLLM and llama.cpp, then
  /// force the model to answer at once, without a call of any tool.
  [[nodiscard]] ReplyForm reply_form() const override {
    Environment environment;
    environment.know(plan().secrets.values);
    if (argument("--output-schema") || !environment.apply(plan().env) || !environment.apply(spec().env))
      return ReplyForm::line;
    const std::string config = config_in(state_folder_of(codex_home, environment));
    return is_at_openai(fmt::format("{}\n{}", config, fmt::join(spec().args, "\n"))) ? ReplyForm::json
                                                                                     : ReplyForm::line;
  }

  Result<CommandLine> start(const Assignment& assignment, Environment& /*environment*/) override {
    state_ = assignment.state;
    if (assignment.sandbox != nullptr && assignment.sandbox->network())
      TGRUN_TRY(drop_proxy_lines(state_ / ".env"));
    CommandLine line = cli({"exec"});
    const auto set = [&](std::string setting) { append(line, {"-c", std::move(setting)}); };
    append(line, {"--json", "--skip-git-repo-check", "-s", own_sandbox_for(assignment)});
    set(R"(approval_policy="never")");
    // The sandbox has no keyring, so a login from there comes as a file.
    if (assignment.sandbox != nullptr) set(R"(cli_auth_credentials_store="file")");
    for (const auto& [key, value] : codex_settings(spec(), assignment, config_in(state_)))
      set(fmt::format("{}={}", key, value));
    if (assignment.is_review) TGRUN_TRY(start_outside_tree(assignment, line));
    if (reply_form() == ReplyForm::json) {
      const Path schema = assignment.folder / "schema.json";
      TGRUN_TRY(write_file(schema, reply_.emplace(assignment.is_review).schema()));
      append(line, {"--output-schema", schema});
    }
    line.emplace_back("-");
    return line;
  }

  void on_output(JsonValue line) override {
    const std::string_view type = json_text(line["type"]);
    Transcript& said = transcript();
    // An event of the type "error" may be a mere warning; only the end of the turn decides.
    const bool reconnects = type == "error" && json_text(line["message"]).starts_with("Reconnecting");
    said.retrying = reconnects ? std::optional(fault_of(json_text(line["message"]))) : std::nullopt;
    if (type == "thread.started") thread_ = json_text(line["thread_id"]);
    if (type == "item.completed") on_item(line["item"]);
    if (type == "turn.completed") said.set_totals({call_counted_in(line["usage"])});
    if (type == "turn.completed" && reply_) reply_->write_to(said);
    if (type == "turn.failed") said.fault = fault_of(json_text(line["error"]["message"]));
    said.is_complete |= type == "turn.completed" || type == "turn.failed";
  }

  bool poll_files() override { return session_.read(state_, thread_, transcript()); }

 private:
  /// The user's settings, with those of the profile that the worker's arguments name.
  [[nodiscard]] std::string config_in(const Path& state) const {
    std::string config = read_file(state / "config.toml").value_or("");
    for (const char* option : {"-p", "--profile"}) {
      if (const auto profile = argument(option))
        config += '\n' + read_file(state / (*profile + ".config.toml")).value_or("");
    }
    return config;
  }

  void on_item(JsonValue item) {
    const std::string_view type = json_text(item["type"]);
    const auto used = [&](std::string_view tool, std::string_view input, std::string_view result) {
      transcript().add(Activity::Kind::tool, tool, input);
      transcript().add(Activity::Kind::result, {}, result);
      if (reply_) reply_->on_tool_call();
    };
    if (type == "agent_message") {
      // Its notes on the way are held to the schema too, so a verdict or a question waits for the turn's end.
      if (reply_) reply_->on_text(json_text(item["text"]));
      if (!reply_) transcript().drop_report();
      transcript().report = reply_ ? reply_->report() : std::string(json_text(item["text"]));
    }
    if (type == "command_execution")
      used("shell", json_text(item["command"]), json_text(item["aggregated_output"]));
    if (type == "file_change") used("patch", json_source(item["changes"]), json_text(item["status"]));
    if (type == "web_search") used(type, json_text(item["query"]), "");
    if (type == "mcp_tool_call")
      used(json_text(item["tool"]), json_source(item["arguments"]),
           json_source(item["result"]) + json_source(item["error"]));
  }

  std::optional<JsonReply> reply_;
  Path state_;
  std::string thread_;
  CodexSession session_;
};

/// `codex-acp`.
class CodexOverAcp final : public AcpWorker {
 public:
  using AcpWorker::AcpWorker;

  bool poll_files() override { return calls_.read(state(), session(), transcript()); }

 private:
  Result<> fit(const Assignment& assignment, Environment& environment, AcpJob& job) override {
    pass_provider(environment, nullptr, "CODEX_API_KEY");
    if (assignment.sandbox != nullptr && assignment.sandbox->network())
      TGRUN_TRY(drop_proxy_lines(state() / ".env"));
    const std::string config = read_file(state() / "config.toml").value_or("");
    // It takes a key only by logging in with it, and such a login must not become the user's.
    job.has_key = !path_exists(state() / codex_home.login) &&
                  (environment.find("CODEX_API_KEY") || environment.find("OPENAI_API_KEY"));
    TGRUN_TRY(keep_login_in(job.has_key ? "ephemeral" : "file", config));

    auto settings = codex_settings(spec(), assignment, config);
    if (!job.model.empty()) settings.push_back({"model", to_json(job.model)});
    if (!spec().base_url.empty()) settings.push_back({"openai_base_url", to_json(spec().base_url)});
    const std::string ours = json_object([&](JsonWriter& json) {
      for (const auto& [key, value] : settings) json.key(key).raw(value);
    });
    environment.set("CODEX_CONFIG", merged_json(environment.find("CODEX_CONFIG").value_or(""), ours));
    job.servers.clear();
    job.model = job.effort = "";
    job.modes = assignment.sandbox != nullptr ? "agent-full-access" : own_sandbox_for(assignment);
    return {};
  }

  /// This is read before any session's settings, so it has to be in the file, which is a copy.
  [[nodiscard]] Result<> keep_login_in(std::string_view store, std::string_view config) const {
    constexpr std::string_view key = "cli_auth_credentials_store";
    std::string text = fmt::format("{} = \"{}\"\n", key, store);
    for (const std::string_view line : split(config, '\n')) {
      if (!trim(line).starts_with(key)) text.append(line) += '\n';
    }
    return replace_file(state() / "config.toml", text);
  }

  /// Its session file tells more, such as the model of each call.
  void on_usage(ModelCall sum) override {
    if (!transcript().usage()) transcript().set_totals({std::move(sum)});
  }

  CodexSession calls_;
};

}  // namespace

const CliHome codex_home{.package = "@openai/codex",
                         .login_command = "codex login",
                         .variable = "CODEX_HOME",
                         .usual = ".codex",
                         .login = "auth.json",
                         .settings = "config.toml *.config.toml *.md .env *.sh prompts rules packages bin",
                         .keys = "CODEX_API_KEY OPENAI_API_KEY",
                         .refresh_token = "/tokens/refresh_token",
                         .renewal_time = "/last_refresh",
                         .may_use_keyring = true};

std::unique_ptr<Worker> codex_over_acp(const Plan& plan, const WorkerSpec& spec) {
  return std::make_unique<CodexOverAcp>(plan, spec);
}

std::unique_ptr<Worker> codex_worker(const Plan& plan, const WorkerSpec& spec) {
  return std::make_unique<CodexWorker>(plan, spec);
}

}  // namespace tgrun
