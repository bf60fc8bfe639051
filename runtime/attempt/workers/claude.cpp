#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/attempt/workers/acp.hpp"
#include "runtime/attempt/workers/adapters.hpp"
#include "runtime/attempt/workers/json_reply.hpp"
#include "runtime/attempt/workers/provider_fault.hpp"
#include "runtime/attempt/workers/settings_file.hpp"
#include "runtime/base/io/tail.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"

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

ModelCall call_of(JsonValue message) {
  const JsonValue tokens = message["usage"];
  return {std::string(json_text(message["model"])), json_count(tokens["input_tokens"]),
          json_count(tokens["cache_read_input_tokens"]), json_count(tokens["cache_creation_input_tokens"]),
          json_count(tokens["output_tokens"])};
}

std::vector<std::string> allowed_tools(const Assignment& assignment) {
  std::vector<std::string> allowed;
  if (assignment.can.exec) allowed.emplace_back("Bash");
  if (assignment.searches_web) allowed.insert(allowed.end(), {"WebSearch", "WebFetch"});
  for (const GrantedServer& server : assignment.servers) {
    if (server.tools.empty()) allowed.push_back("mcp__" + server.name);
    for (const std::string& tool : server.tools)
      allowed.push_back(fmt::format("mcp__{}__{}", server.name, tool));
  }
  return allowed;
}

/// The tools of a role that has not all of them.
std::string limited_tools(const Assignment& assignment) {
  return fmt::format("Read,Grep,Glob{}{}{}", assignment.can.write ? ",Edit,Write" : "",
                     assignment.can.exec ? ",Bash" : "",
                     assignment.searches_web ? ",WebSearch,WebFetch" : "");
}

/// For when the user's settings are dropped with the tree's, as they may hold the way to the provider. Hooks
/// and plugins stay out, since they run commands in the tree.
Result<std::optional<Path>> copy_harmless_settings(const Assignment& assignment) {
  SettingsFile settings;
  // claude too ignores a file that it cannot read.
  if (!settings.read(assignment.state / "settings.json")) return std::nullopt;
  for (const char* pointer : {"/hooks", "/enabledPlugins", "/agent", "/permissions/allow"})
    settings.erase(pointer);
  Path file = assignment.folder / "settings.json";
  TGRUN_TRY(settings.write(file));
  return file;
}

/// They would outrank the variables that lead to the sandbox's proxy, which goes through the user's itself.
Result<> drop_proxy_settings(const Path& file) {
  SettingsFile settings;
  if (!path_exists(file) || !settings.read(file)) return {};
  for (const std::string_view name : split(Sandbox::proxy_variables, ' '))
    settings.erase(fmt::format("/env/{}", name).c_str());
  return settings.write(file);
}

Result<> equip_claude(const Assignment& assignment, Environment& environment) {
  // A hiccup should not cost its conversation, and a longer wait is the engine's to manage.
  if (!environment.find("CLAUDE_CODE_MAX_RETRIES")) environment.set("CLAUDE_CODE_MAX_RETRIES", "2");
  if (!assignment.calls.empty())
    environment.set("MCP_TOOL_TIMEOUT", std::to_string(held_call_timeout.count()));
  if (assignment.sandbox != nullptr && assignment.sandbox->network())
    TGRUN_TRY(drop_proxy_settings(assignment.state / "settings.json"));
  return {};
}

/// The Claude Code CLI.
class ClaudeWorker final : public Worker {
 public:
  using Worker::Worker;

  [[nodiscard]] ReplyForm reply_form() const override {
    return argument("--json-schema") ? ReplyForm::line : ReplyForm::json;
  }

  Result<CommandLine> start(const Assignment& assignment, Environment& environment) override {
    TGRUN_TRY(equip_claude(assignment, environment));
    const Abilities can = assignment.can;
    CommandLine words;
    // Otherwise settings in the tree could run commands, allow writes or instruct a reviewer.
    if (!can.exec) {
      words.emplace_back("--restricted");
      if (const auto file = TGRUN_TRY(copy_harmless_settings(assignment)))
        append(words, {"--settings", *file});
    }
    words.emplace_back("-p");
    CommandLine line = cli(words);
    append(line, {"--output-format", "stream-json", "--verbose", "--include-partial-messages",
                  "--strict-mcp-config", "--permission-mode", can.read_only() ? "dontAsk" : "acceptEdits"});
    if (!spec().effort.empty()) {
      append(line, {"--effort", spec().effort});
      environment.unset("CLAUDE_CODE_EFFORT_LEVEL");  // It would outrank the option.
    }
    reply_ = JsonReply(assignment.is_review);
    if (reply_form() == ReplyForm::json) append(line, {"--json-schema", std::string(reply_.schema())});
    if (!can.write || !can.exec) append(line, {"--tools", limited_tools(assignment)});
    if (const auto allowed = allowed_tools(assignment); !allowed.empty())
      append(line, {"--allowedTools", fmt::to_string(fmt::join(allowed, ","))});
    if (!assignment.servers.empty())
      append(line, {"--mcp-config", fmt::format(R"({{"mcpServers":{}}})", servers_json(assignment.servers))});
    if (assignment.allowance_usd && !spec().price)
      append(line, {"--max-budget-usd", fmt::format("{:.9f}", *assignment.allowance_usd)});
    return line;
  }

  void on_output(JsonValue line) override {
    const std::string_view type = json_text(line["type"]);
    if (type == "assistant" || type == "user") on_message(line);
    if (type == "stream_event") on_stream(line);
    if (type == "result") on_result(line);
    if (type == "rate_limit_event" && json_text(line["rate_limit_info"]["status"]) == "rejected") {
      const std::chrono::seconds reset(json_count(line["rate_limit_info"]["resetsAt"]));
      retry_after_ = std::max(Timestamp(reset) - wall_clock(), Duration());
    }
    if (json_text(line["subtype"]) == "init") transcript().model = json_text(line["model"]);
    if (json_text(line["subtype"]) == "api_retry") {
      retry_after_ = Duration(json_count(line["retry_delay_ms"]));
      transcript().retrying = classify_error(static_cast<int>(json_count(line["error_status"])),
                                             json_text(line["error"]), retry_after_);
    }
  }

 private:
  void on_message(JsonValue line) {
    const JsonValue message = line["message"];
    error_code_ = json_text(line["error"]);
    if (json_text(message["model"]) == "<synthetic>") return;
    transcript().is_complete = false;
    transcript().retrying.reset();
    if (const std::string id(json_text(message["id"])); !id.empty()) {
      retry_after_.reset();
      // A message is printed before its output is counted.
      if (ModelCall& call = transcript().call(id); call.model.empty()) call = call_of(message);
    }
    for (const JsonValue& block : json_items(message["content"])) {
      const std::string_view type = json_text(block["type"]);
      if (!is_there(line["parent_tool_use_id"])) on_reply(line, block);
      if (type == "tool_use")
        transcript().add(Activity::Kind::tool, json_text(block["name"]), json_source(block["input"]));
      if (type != "tool_result") continue;
      std::string text(json_text(block["content"]));
      for (const JsonValue& part : json_items(block["content"])) text += json_text(part["text"]);
      transcript().add(Activity::Kind::result, {}, text);
    }
  }

  /// The schema is a tool to claude. It reminds a model that ends without a call of it once, and then gives
  /// up.
  void on_reply(JsonValue line, JsonValue block) {
    const std::string_view text = json_text(block["text"]);
    if (json_text(line["type"]) == "user") {
      is_reminded_ |= text.starts_with("[structured-output-enforce]");
    } else if (json_text(block["name"]) == "StructuredOutput") {
      reply_.on_object(block["input"]);
    } else if (json_text(block["type"]) == "tool_use") {
      reply_.on_tool_call();
      is_reminded_ = false;
    } else if (is_reminded_) {
      reply_.on_text_after_reminder(text);
    } else {
      reply_.on_text(text);
    }
  }

  void on_stream(JsonValue line) {
    const JsonValue event = line["event"];
    const std::string id(json_text(line["api_message_id"]));
    if (id.empty()) return;
    transcript().retrying.reset();
    if (json_text(event["type"]) == "message_start") transcript().update_call(id, call_of(event["message"]));
    if (json_text(event["type"]) == "message_delta") {
      transcript().call(id).output_tokens = json_count(event["usage"]["output_tokens"]);
      transcript().close_call(id);
    }
  }

  void on_result(JsonValue result) {
    const std::string_view text = json_text(result["result"]);
    const std::string_view subtype = json_text(result["subtype"]);
    ModelCall total = call_of(result);
    if (has_true_cost(result)) total.cost_usd = json_dollars(result["total_cost_usd"]);
    Transcript& said = transcript();
    said.set_totals({total});
    said.report = text;
    said.is_complete = true;
    if (reply_form() == ReplyForm::json) {
      if (is_there(result["structured_output"])) {
        reply_.on_object(result["structured_output"]);
      } else if (!is_reminded_) {
        reply_.on_text(text);
      }
      reply_.write_to(said);
      // The work is done, though the model never got the form of its reply right.
      if (subtype == "error_max_structured_output_retries") return;
    }
    if (subtype == "error_max_budget_usd" && !argument("--max-budget-usd")) {
      said.fault = {Fault::Kind::budget, "stopped at the budget"};
    } else if (subtype.starts_with("error_max_")) {
      said.failure = fmt::format("it reached a limit of its own ({})", subtype);
    } else if (json_flag_of(result["is_error"]) || subtype.starts_with("error")) {
      // A failure of the API has the subtype "success".
      const std::string code = error_code_.empty() ? "" : fmt::format(" [{}]", error_code_);
      said.fault = classify_error(static_cast<int>(json_count(result["api_error_status"])),
                                  std::string(text.empty() ? subtype : text) + code, retry_after_);
    }
  }

  JsonReply reply_;
  bool is_reminded_ = false;  ///< Of the schema, since its last call of a tool.
  std::string error_code_;
  std::optional<Duration> retry_after_;
};

/// `claude-agent-acp`. It gives its usage only at the end, so each call is read from its session file.
class ClaudeOverAcp final : public AcpWorker {
 public:
  using AcpWorker::AcpWorker;

  bool poll_files() override {
    if (calls_.file().empty() && !session().empty()) {
      for (const Path& file : find_paths(state(), fmt::format("projects/*/{}.jsonl", session())))
        calls_ = Tail(file);
    }
    return calls_.read([&](std::string_view text) {
      const JsonValue message = parser_.parse(text)["message"];
      if (is_there(message["usage"]) && json_text(message["model"]) != "<synthetic>")
        transcript().add_call(std::string(json_text(message["id"])), call_of(message));
    });
  }

 private:
  Result<> fit(const Assignment& assignment, Environment& environment, AcpJob& job) override {
    pass_provider(environment, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY");
    TGRUN_TRY(equip_claude(assignment, environment));
    // The protocol's own choice is among a few aliases.
    if (!job.model.empty()) environment.set("ANTHROPIC_MODEL", std::exchange(job.model, {}));
    if (!job.effort.empty()) environment.unset("CLAUDE_CODE_EFFORT_LEVEL");

    const Abilities can = assignment.can;
    const auto settings = can.exec ? std::nullopt : TGRUN_TRY(copy_harmless_settings(assignment));
    const std::string tools = limited_tools(assignment);
    const std::string options = json_object([&](JsonWriter& json) {
      json.field("strictMcpConfig", true);
      if (!can.exec) json.key("settingSources").raw("[]");
      if (settings) json.field("settings", settings->native());
      if (!can.write || !can.exec) json.field("tools", split(tools, ','));
      if (!assignment.searches_web) json.field("disallowedTools", std::array{"WebSearch", "WebFetch"});
    });
    job.meta = json_object({{"claudeCode", {{"options", RawJson{options}}}}});
    return {};
  }

  void on_usage(ModelCall sum) override {
    if (sum.is_counted) transcript().set_totals({std::move(sum)});
  }

  Tail calls_;
  JsonParser parser_;
};

}  // namespace

const CliHome claude_home{
    .package = "@anthropic-ai/claude-code",
    .login_command = "claude auth login",
    .variable = "CLAUDE_CONFIG_DIR",
    .usual = ".claude",
    .login = ".credentials.json",
    .settings = "settings.json CLAUDE.md agents commands hooks plugins rules skills local scripts *.sh",
    .beside = ".claude.json",
    .keys =
        "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_BEDROCK "
        "CLAUDE_CODE_USE_VERTEX",
    .refresh_token = "/claudeAiOauth/refreshToken",
    .renewal_time = "/claudeAiOauth/expiresAt",
    .login_variable = "CLAUDE_SECURESTORAGE_CONFIG_DIR"};

std::unique_ptr<Worker> claude_over_acp(const Plan& plan, const WorkerSpec& spec) {
  return std::make_unique<ClaudeOverAcp>(plan, spec);
}

std::unique_ptr<Worker> claude_worker(const Plan& plan, const WorkerSpec& spec) {
  return std::make_unique<ClaudeWorker>(plan, spec);
}

}  // namespace tgrun
