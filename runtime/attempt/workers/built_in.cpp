#include "runtime/attempt/workers/built_in.hpp"

#include <fmt/format.h>

#include "runtime/attempt/workers/adapters.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/process/own_programs.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun {
namespace {

std::string host_of(std::string_view url) {
  url.remove_prefix(std::min(url.find("//") + 2, url.size()));
  return to_lower(url.substr(0, url.starts_with('[') ? url.find(']') + 1 : url.find_first_of(":/?#")));
}

bool is_at_its_provider(const WorkerSpec& worker) {
  return worker.base_url.empty() ||
         host_of(worker.base_url) == fmt::format("api.{}.com", name_of(worker.kind));
}

/// tgrun's own agent, as a process of `tgrun agent`.
class BuiltInWorker final : public Worker {
 public:
  using Worker::Worker;

  [[nodiscard]] ReplyForm reply_form() const override { return ReplyForm::tool; }

  Result<CommandLine> start(const Assignment& assignment, Environment& environment) override {
    const Path program = TGRUN_TRY(tgrun_program());
    if (assignment.sandbox != nullptr) assignment.sandbox->allow_reading(program);
    CommandLine line{program, "agent", "--json"};
    const auto option = [&](std::string_view name, const auto& value) {
      if (const std::string text = fmt::format("{}", value); !text.empty())
        line.push_back(fmt::format("--{}={}", name, text));
    };
    option("kind", name_of(spec().kind));
    option("model", spec().model);
    option("base-url", spec().base_url);
    if (spec().api) option("api", name_of(*spec().api));
    option("effort", spec().effort);
    option("request", spec().request);
    if (assignment.is_review) line.emplace_back("--review");
    if (environment.find(key_variable_of(spec()))) option("api-key-env", key_variable_of(spec()));
    option("root", assignment.root.native());
    option("session", assignment.session.native());
    option("tools",
           fmt::format("read{}{}", assignment.can.write ? ",write" : "", assignment.can.exec ? ",exec" : ""));
    if (spec().max_turns) option("max-turns", *spec().max_turns);
    if (spec().max_tokens) option("max-tokens", *spec().max_tokens);
    if (spec().context_tokens) option("context-tokens", *spec().context_tokens);
    // The engine would hear of a call only after the next one has begun.
    if (assignment.allowance_usd) option("budget", *assignment.allowance_usd);
    if (const auto price = price_of(spec(), spec().model, plan().prices)) {
      option("price",
             fmt::format("{},{},{},{}", price->input, price->cached, price->cache_write, price->output));
    }
    for (const std::string& command : plan().denied_commands) option("deny", command);
    for (const std::string& command : plan().allowed_commands) option("allow", command);
    line.insert(line.end(), assignment.lookups.begin(), assignment.lookups.end());
    for (const GrantedServer& server : assignment.servers) {
      option("mcp", fmt::format("{}=exec /bin/sh {}", server.name, shell_word(server.script.native())));
      for (const std::string& tool : server.tools)
        option("mcp-tool", fmt::format("{}={}", server.name, tool));
    }
    return line;
  }

  void on_output(JsonValue line) override { hear_own_line(line, transcript(), calls_); }

 private:
  std::size_t calls_ = 0;
};

}  // namespace

std::unique_ptr<Worker> built_in_worker(const Plan& plan, const WorkerSpec& spec) {
  return std::make_unique<BuiltInWorker>(plan, spec);
}

void hear_own_line(JsonValue line, Transcript& said, std::size_t& calls) {
  const std::string_view type = json_text(line["type"]);
  const std::string_view text = json_text(line["text"]);
  said.retrying = type == "asking"
                      ? std::optional(Fault{Fault::Kind::provider, "got no answer from its provider"})
                      : std::nullopt;
  if (type == "model") {
    said.add_call(std::to_string(++calls),
                  {"", json_count(line["input_tokens"]), json_count(line["cached_tokens"]),
                   json_count(line["cache_write_tokens"]), json_count(line["output_tokens"]),
                   json_dollars(line["cost_usd"]), is_there(line["input_tokens"])});
  } else if (const auto kind = from_name<Activity::Kind>(type)) {
    said.add(*kind, json_text(line["name"]), text);
  }
  if (type == "report") {
    said.report = text;
    said.question = json_text(line["question"]);
    if (const auto outcome = from_name<Outcome>(json_text(line["verdict"]["outcome"])))
      said.verdict = {*outcome, std::string(json_text(line["verdict"]["evidence"]))};
  }
  if (type == "failure") said.failure = text;
  if (type == "fault") {
    said.fault = {from_name<Fault::Kind>(json_text(line["kind"])).value_or(Fault::Kind::mishap),
                  std::string(text)};
    if (is_there(line["retry_after_ms"]))
      said.fault->retry_after = Duration(json_count(line["retry_after_ms"]));
  }
  said.is_complete |= type == "report" || type == "failure" || type == "fault";
}

std::string key_variable_of(const WorkerSpec& worker) {
  if (!worker.api_key_env.empty()) return worker.api_key_env;
  const std::string host = host_of(worker.base_url);
  if (!is_at_its_provider(worker) && host != "localhost" && host != "127.0.0.1" && host != "[::1]") return {};
  return worker.kind == WorkerKind::openai ? "OPENAI_API_KEY" : "ANTHROPIC_API_KEY";
}

bool needs_key(const WorkerSpec& worker) {
  return !worker.api_key_env.empty() || (is_built_in_agent(worker.kind) && is_at_its_provider(worker));
}

OpenAiApi usual_api_at(std::string_view base_url) {
  const bool is_openai = base_url.empty() || ('.' + host_of(base_url)).ends_with(".api.openai.com");
  return is_openai ? OpenAiApi::responses : OpenAiApi::chat;
}

}  // namespace tgrun
