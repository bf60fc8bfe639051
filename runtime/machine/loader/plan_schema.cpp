#include "runtime/machine/loader/plan_schema.hpp"

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/loader/keys.hpp"

namespace tgrun {
namespace {

/// A regular expression for the word in any letter case, with `-` for `_`.
std::string any_spelling(std::string_view word) {
  std::string pattern;
  for (const char c : word)
    pattern += c == '_' ? "[-_]" : fmt::format("[{}{}]", c, static_cast<char>(c - 'a' + 'A'));
  return pattern;
}

std::string defined(std::string_view name) {
  return fmt::format(R"({{"$ref":"#/definitions/{}"}})", name);
}

std::string either(const std::vector<std::string>& shapes) {
  return fmt::format(R"({{"anyOf":[{}]}})", fmt::join(shapes, ","));
}

std::string one_or_more(const std::string& shape) {
  return either({shape, fmt::format(R"({{"type":"array","items":{}}})", shape)});
}

std::string map_of(const std::string& shape) {
  return fmt::format(R"({{"type":"object","additionalProperties":{}}})", shape);
}

std::string word_of(const auto& words) {
  return either({fmt::format(R"({{"enum":["{}"]}})", fmt::join(words, R"(",")")),
                 fmt::format(R"!({{"type":"string","pattern":"^({})$"}})!",
                             fmt::join(words | std::views::transform(any_spelling), "|"))});
}

std::string number(int least, int most) {
  return either({fmt::format(R"({{"type":"integer","minimum":{},"maximum":{}}})", least, most),
                 R"({"type":"string","pattern":"^[0-9]+$"})"});
}

struct Meaning {
  std::string shape;
  std::string_view description;
};

/// By a key's name, or by `map.name` where it means something else in that map.
using Meanings = std::map<std::string, Meaning, std::less<>>;

Meanings meanings() {
  constexpr int most = 100'000'000;
  const std::string text = defined("text");
  const std::string texts = one_or_more(text);
  const std::string flag = defined("flag");
  const std::string duration = defined("duration");
  const std::string dollars = defined("dollars");
  const std::string free = either({word_of(std::array{"free"}), R"({"enum":[0,"0"]})"});
  // clang-format off
  return {
    {"name", {text, "The run's name. Default: the file's."}},
    {"goal", {text, "What the whole plan is for. Executors and reviewers are told."}},
    {"description", {"{}", "A note. In a task with neither prompt nor run, the prompt."}},
    {"reasoning", {"{}", "A note."}},
    {"tasks", {either({R"({"type":"array","minItems":1,"items":{"allOf":[{"$ref":"#/definitions/task"},{"$ref":"#/definitions/has_id"}]}})",
                       R"({"type":"object","minProperties":1,"additionalProperties":{"$ref":"#/definitions/task"}})"}), "A list of tasks, or a map by id."}},
    {"phases", {one_or_more(either({text, defined("phase")})), "The dashboard's lanes."}},
    {"workdir", {text, "Where all steps run, relative to the plan file."}},
    {"max_parallel", {number(1, 1'000'000), "How many may run at once."}},
    {"worker", {texts, "Who executes prompts. A list gives attempt n the nth."}},
    {"reviewer", {text, "Who reviews. Default: the attempt's worker, in a fresh dispatch."}},
    {"workers", {map_of(defined("worker")), "Workers by name."}},
    {"validation", {one_or_more(either({text, defined("check")})), "Checks that the engine runs, and prose for the reviewer. A bare string is never run."}},
    {"require_review", {flag, "Default: true for a prompt, and for validation in prose."}},
    {"max_attempts", {number(1, 1000), "Default: 3, or 1 for a command that nothing checks."}},
    {"timeout", {duration, "For each step on its own. Default: 30m, and none for a run task."}},
    {"env", {map_of(either({text, R"({"type":"null"})"})), "Variables. ${NAME} expands when a step starts."}},
    {"context", {texts, "Files whose text goes into the prompts."}},
    {"isolation", {word_of(names_of(Isolation{})), "Whether each attempt has a checkout of its own."}},
    {"sandbox", {either({defined("mode"), defined("sandbox")}), "auto, required or off; or a map."}},
    {"memory", {flag, "Whether the project's memory is read and added to. Default: on."}},
    {"setup", {either({text, defined("setup")}), "What prepares a checkout."}},
    {"protect", {texts, "Paths that no attempt may change."}},
    {"budget_usd", {dollars, "Spending stops here."}},
    {"max_wait", {duration, "How long a worker may wait for its provider. Default: 6h."}},
    {"roles", {map_of(defined("role")), "Roles by name, for a task's agent."}},
    {"mcp_servers", {map_of(defined("server")), "MCP servers by name, for a task's tools."}},
    {"prices", {map_of(either({free, defined("price")})), "Prices by model."}},
    {"notify", {text, "A command that gets an event as JSON when the run ends, a task fails or a person is needed."}},
    {"id", {text, "A unique name."}},
    {"task.id", {R"({"type":["string","number","boolean"],"pattern":"^[^.\\s/][^\\s/]*$"})", "No whitespace, no / and no leading dot."}},
    {"title", {text, "A label."}},
    {"phase", {text, "The id of its phase."}},
    {"prompt", {text, "Work for a worker. #id stands for that dependency's report."}},
    {"run", {text, "A command for /bin/sh -c."}},
    {"deps", {texts, "The tasks that have to be done first."}},
    {"priority", {number(1, 10), "Higher starts first. Default: 5."}},
    {"locks", {texts, "Names that no two tasks hold at once."}},
    {"agent", {text, "The executor's role. Default: coder."}},
    {"tools", {texts, "MCP servers for its executor, such as @browser."}},
    {"approve", {flag, "Wait for tgrun approve before it lands, or is done."}},
    {"artifacts", {texts, "Ignored products to keep."}},
      {"resources", {defined("resources"), "What its steps ask of Slurm."}},
      {"cpus", {number(1, 1'000'000), "For each step."}},
      {"resources.memory", {R"({"type":["string","integer"],"minimum":1,"pattern":"^ *[0-9.]+ *([mMgGtT]([iI]?[bB])?)? *$"})", "Such as 512M or 4G."}},
      {"gpus", {number(0, 1000), "For each step but the review."}},
      {"partition", {text, "Slurm's name for it."}},
      {"call", {text, "A gate that the embedding program has registered."}},
    {"expect", {text, "What the check should show, for the executor and the reviewer."}},
    {"must_fail_first", {flag, "The check has to be red before the work."}},
    {"holdout", {text, "A folder outside the repository, laid over the tree for this check alone."}},
    {"kind", {word_of(names_of(WorkerKind{})), "What kind of worker it is."}},
    {"model", {text, "The model's name."}},
    {"effort", {text, "How hard the model reasons, in its provider's own word, such as low or high."}},
    {"args", {texts, "Further arguments."}},
    {"idle_timeout", {duration, "How long it may be silent."}},
    {"price", {either({free, word_of(std::array{"reported"}), defined("price")}), "free, reported, or dollars for a million tokens."}},
    {"fallback", {text, "The worker that takes over while its provider turns this one away."}},
    {"billing", {word_of(std::array{"api", "subscription"}), "A subscription is given no API key, and its cost is notional."}},
    {"base_url", {text, "The address of the provider's API."}},
    {"api_key_env", {text, "The variable that holds the key."}},
    {"max_turns", {number(1, most), "Calls of the model in one step. Default: 100."}},
    {"max_tokens", {number(1, most), "The longest reply."}},
    {"context_tokens", {number(1000, most), "The model's context. Default: 128,000."}},
    {"api", {word_of(names_of(OpenAiApi{})), "Which of OpenAI's APIs. Default: responses at api.openai.com, and chat elsewhere."}},
    {"request", {R"({"type":"object"})", "Further fields for each request to the model, such as temperature."}},
    {"input", {dollars, "For a million tokens of input."}},
    {"cached", {dollars, "For a million tokens read from the cache."}},
    {"cache_write", {dollars, "For a million tokens written to the cache."}},
    {"output", {dollars, "For a million tokens of output."}},
    {"instructions", {text, "What its worker is told."}},
    {"role.tools", {one_or_more(word_of(std::array{"read", "write", "exec"})), "What its worker may do."}},
    {"command", {texts, "The server's program."}},
    {"server.tools", {texts, "The only tools that may be used."}},
      {"ask", {texts, "The tools whose calls wait for tgrun approve."}},
    {"inputs", {texts, "The files whose change makes the setup run again."}},
    {"keep", {texts, "The ignored paths that outlast a reset."}},
    {"mode", {defined("mode"), "auto, required or off."}},
    {"writable", {texts, "Further paths that steps may write to."}},
    {"network", {flag, "Default: true."}}};
  // clang-format on
}

void write_key(JsonWriter& json, std::string_view map, const Key& key, const Meanings& all) {
  if (key.use == Key::Use::ignored) {
    json.field("deprecationMessage", "Ignored: a plan says what to do, not what was done.");
    return;
  }
  const std::string name(key.same_as.empty() ? key.spelling : key.same_as);
  const std::string own = fmt::format("{}.{}", map, name);
  const Meaning& meaning = all.at(all.contains(own) ? own : name);
  json.field("description", meaning.description);
  // A key with no value counts as left out.
  json.key("anyOf").raw(fmt::format(R"([{},{{"type":"null"}}])", meaning.shape));
}

void write_map(JsonWriter& json, std::string_view map, std::span<const Key> keys, const Meanings& all) {
  json.key(map).object([&] {
    json.field("type", "object");
    json.key("properties").object([&] {
      for (const Key& key : keys) json.key(key.spelling).object([&] { write_key(json, map, key, all); });
    });
    json.key("patternProperties").object([&] {
      json.key("^[xX][-_]").raw("{}");
      for (const Key& key : keys)
        json.key('^' + any_spelling(key.spelling) + '$')
            .raw(defined(fmt::format("{}/properties/{}", map, key.spelling)));
    });
    json.field("additionalProperties", false);
  });
}

std::string has_key(std::string_view name) {
  return either(
      {fmt::format(R"({{"required":["{}"]}})", name),
       fmt::format(R"({{"not":{{"propertyNames":{{"not":{{"pattern":"^{}$"}}}}}}}})", any_spelling(name))});
}

void write_definitions(JsonWriter& json) {
  json.key("text").raw(R"({"type":["string","number","boolean"]})");
  json.key("flag").raw(
      either({R"({"type":"boolean"})", word_of(std::array{"true", "false", "yes", "no", "on", "off"})}));
  json.key("duration")
      .raw(
          R"({"type":["number","string"],"exclusiveMinimum":0,"pattern":"^ *([0-9.]+ *([mM][sS]|[sSmMhHdD])? *)+$"})");
  json.key("dollars").raw(R"({"type":["number","string"],"minimum":0,"pattern":"^ *\\$?[0-9.]+ *$"})");
  json.key("mode").raw(
      either({R"({"const":false})", word_of(std::array{"auto", "required", "off", "no", "false"})}));
  json.key("has_id").raw(has_key("id"));
  const Meanings all = meanings();
  const std::map<std::string_view, std::span<const Key>> maps{
      {"plan", keys::plan},           {"task", keys::task},      {"check", keys::check},
      {"worker", keys::worker},       {"price", keys::price},    {"role", keys::role},
      {"server", keys::server},       {"phase", keys::phase},    {"setup", keys::setup},
      {"resources", keys::resources}, {"sandbox", keys::sandbox}};
  for (const auto& [map, its_keys] : maps) write_map(json, map, its_keys, all);
}

}  // namespace

std::string plan_schema() {
  return json_object([](JsonWriter& json) {
    json.field("$schema", "http://json-schema.org/draft-07/schema#");
    json.field("title", "A tgrun plan");
    json.key("allOf").raw(fmt::format("[{},{}]", defined("plan"), has_key("tasks")));
    json.key("definitions").object([&] { write_definitions(json); });
  });
}

}  // namespace tgrun
