#include "runtime/core/plan/worker_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/suggestion.hpp"
#include "runtime/base/text/words.hpp"
#include "runtime/core/plan/keys.hpp"
#include "runtime/core/plan/request_fields.hpp"

namespace tgrun {
namespace {

std::optional<WorkerKind> read_kind(const Field& entry, const Fields& fields) {
  const Field kind = fields["kind"];
  if (!kind && fields["run"].mentioned()) return WorkerKind::command;
  const std::string word = normalized(kind ? kind.text() : entry.key().text());
  const auto known = from_name<WorkerKind>(word);
  const std::string kinds = fmt::to_string(fmt::join(names_of(WorkerKind{}), ", "));
  if (!known && kind)
    kind.reject(fmt::format("must be one of {}.{}", kinds, did_you_mean(word, names_of(WorkerKind{}))));
  if (!known && !kind && entry.node().is(Node::Kind::map)) entry.reject("needs a \"kind\", one of " + kinds);
  return known;
}

void check_keys(const Field& entry, const Fields& fields, WorkerKind kind) {
  const auto refuse = [&](std::string_view names, std::string_view complaint) {
    for (const std::string_view name : split(names, ' ')) {
      if (fields[name]) fields[name].reject(complaint);
    }
  };
  if (kind == WorkerKind::command) {
    if (!fields["run"].mentioned()) entry.reject("is a command worker, so it needs \"run\"");
    refuse("model effort args", "means nothing to a command worker; put it in \"run\"");
  } else if (kind == WorkerKind::acp) {
    if (!fields["run"].mentioned())
      entry.reject(
          R"(is of kind acp, so it needs "run": the command that starts the agent, such as "gemini --acp")");
  } else {
    refuse("run", "is only for a worker of kind command or acp");
  }
  if (kind == WorkerKind::callback) refuse("effort args env idle_timeout", "means nothing to a callback");
  if (kind != WorkerKind::openai) refuse("api", "is only for a worker of kind openai");
  if (is_built_in_agent(kind)) {
    if (!fields["model"].mentioned()) entry.reject("needs a \"model\"");
    refuse("args", "means nothing to the built-in agent");
  } else {
    refuse("max_turns max_tokens context_tokens request", "is only for a worker of kind openai or anthropic");
    if (kind != WorkerKind::acp)
      refuse("base_url api_key_env", "is only for a worker of kind openai, anthropic or acp");
  }
}

/// Refuses an effort that would never reach the model.
void check_effort(const Field& field, const WorkerSpec& worker) {
  if (worker.effort.empty()) return;
  const auto levels = split("low medium high xhigh max", ' ');
  if (worker.kind == WorkerKind::claude && std::ranges::count(levels, worker.effort) == 0)
    field.reject(
        fmt::format("must be one of {} for claude, which ignores any other", fmt::join(levels, ", ")));
  if (worker.kind == WorkerKind::gemini && worker.model.starts_with("gemini-2"))
    field.reject(fmt::format("means nothing to {}, which has no levels of thinking; use Gemini 3 or later",
                             worker.model));
}

std::string read_url(const Field& field) {
  std::string url(trim(field.command(), " /"));
  const std::string lower = to_lower(url);
  if (field && !lower.starts_with("http://") && !lower.starts_with("https://"))
    field.reject("must start with http:// or https://");
  if (url.contains('@'))
    field.reject("may not hold a password, which the log would keep; use \"api_key_env\"");
  return url;
}

std::optional<OpenAiApi> read_api(const Field& field) {
  const auto api = from_name<OpenAiApi>(normalized(field.text()));
  if (field && !api) field.reject("must be chat or responses");
  return api;
}

bool read_billing(const Field& field, WorkerKind kind) {
  const std::string word = field ? normalized(field.text()) : "api";
  if (word != "api" && word != "subscription") field.reject("must be api or subscription");
  if (word == "subscription" && is_built_in_agent(kind))
    field.reject("cannot be subscription: the built-in agent has no login");
  return word == "subscription";
}

}  // namespace

Price read_price(const Field& field) {
  if (!field.node().is(Node::Kind::map)) {
    if (field.node().text() != "0" && to_lower(field.node().text()) != "free") {
      field.reject("must be free, or {input: …, output: …} in dollars for a million tokens");
    }
    return {};
  }
  const Fields fields(field.node(), keys::of<Price>, "a price", field.diagnostics());
  if (!fields["input"].mentioned() || !fields["output"].mentioned())
    field.reject(R"(needs "input" and "output")");
  const double input = fields["input"].dollars().value_or(0);
  return keys::read(fields, Price{.cached = input, .cache_write = input});
}

WorkerSpec read_worker(const Field& entry) {
  const Fields fields(entry.node(), keys::of<WorkerSpec>, "a worker", entry.diagnostics());
  const auto kind = read_kind(entry, fields);
  WorkerSpec worker = keys::read(fields, WorkerSpec{.name = std::string(entry.key().text())});
  worker.kind = kind.value_or(WorkerKind::command);
  worker.effort = to_lower(trim(worker.effort));
  worker.reports_cost = fields["price"] && to_lower(fields["price"].node().text()) == "reported";
  worker.is_subscription = read_billing(fields["billing"], worker.kind);
  worker.base_url = read_url(fields["base_url"]);
  worker.api = read_api(fields["api"]);
  worker.request = read_request(fields["request"]);
  if (fields["price"] && !worker.reports_cost) worker.price = read_price(fields["price"]);
  if (!worker.api_key_env.empty() && !is_variable_name(worker.api_key_env)) {
    fields["api_key_env"].reject("must be the name of a variable that holds the key, such as MY_KEY");
  }
  if (kind) check_keys(entry, fields, *kind);
  check_effort(fields["effort"], worker);
  return worker;
}

}  // namespace tgrun
