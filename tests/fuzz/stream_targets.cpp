#include <cmath>

#include "runtime/assist/agent/provider.hpp"
#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/text/ascii.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::fuzz {
namespace {

/// A run adds up millions of these.
bool can_be_summed(std::optional<double> cost_usd) {
  return !cost_usd || (*cost_usd >= 0 && std::isfinite(*cost_usd * 1e100));
}

/// What the engine would log of the worker has to be readable again, or the run could never be resumed.
void check_ending(Worker& worker, std::string_view input) {
  const int code = input.empty() ? 0 : static_cast<unsigned char>(input.back());
  worker.on_exit({.exit = {.code = code}, .errors = repair_utf8(input), .errors_came_last = true});
  Transcript& said = worker.transcript();
  said.close_all_calls();
  const auto usage = said.usage();
  promise(can_be_summed(usage.value_or(Usage()).cost_usd), "a cost is an amount that can be summed");
  const Event finished = through_the_log(
      {StepFinished{.result = {.output = said.report, .failure = said.failure, .usage = usage}}});
  promise(finished.as<StepFinished>()->result.usage == usage, "the log holds the usage");
  for (const auto& fault : {said.fault, said.retrying}) {
    if (!fault) continue;
    promise(fault->retry_after.value_or(Duration()) >= Duration(), "a wait is not negative");
    through_the_log({StepLost{.fault = *fault}});
  }
  for (const Activity& activity : said.take_activity()) {
    const std::string line = json_object([&](JsonWriter& json) { write_activity_fields(json, activity); });
    promise(is_valid_json(line), "an activity is JSON", line);
    promise(activity.text.size() < 12'100, "an activity is bounded");  // A repair makes three bytes of one.
  }
}

std::vector<std::string> events_in(std::string_view stream, std::size_t chunk_bytes) {
  std::vector<std::string> events;
  agent::EventSplitter splitter([&](std::string_view data) { events.emplace_back(data); });
  for (std::size_t at = 0; at < stream.size(); at += chunk_bytes)
    splitter.add(stream.substr(at, chunk_bytes));
  splitter.finish();
  return events;
}

}  // namespace

/// Every adapter hears the same lines, since a CLI's next version may print anything.
void worker_output(std::string_view input) {
  using enum WorkerKind;
  static JsonParser parser;
  const Plan plan;
  std::vector<WorkerSpec> specs;
  for (const WorkerKind kind : {claude, codex, gemini, opencode, openai})
    specs.push_back({.kind = kind, .model = "gpt-5"});
  std::vector<std::unique_ptr<Worker>> workers(specs.size());
  std::ranges::transform(specs, workers.begin(),
                         [&](const WorkerSpec& spec) { return Worker::of(plan, spec); });
  for (const std::string_view line : split(input, '\n')) {
    const JsonValue json = parser.parse(line);
    for (const auto& worker : workers) worker->on_output(json);
  }
  for (const auto& worker : workers) check_ending(*worker, input);
}

/// A command's $TGRUN_USAGE, and the session files of codex and gemini. `start` only builds a command line.
void worker_files(std::string_view input) {
  using enum WorkerKind;
  static const testing::Scratch scratch;
  static JsonParser parser;
  const Plan plan;
  for (const auto& [kind, file] :
       {std::pair(command, "usage"), std::pair(codex, "sessions/y/m/d/rollout-1-t.jsonl"),
        std::pair(gemini, "tmp/p/chats/session-1.jsonl")}) {
    const WorkerSpec spec{.kind = kind, .model = "gpt-5"};
    const auto usage_after = [&](std::initializer_list<std::string_view> contents) {
      const auto worker = Worker::of(plan, spec);
      Environment environment;
      testing::must(worker->start({.folder = scratch.root(), .state = scratch.root()}, environment));
      worker->on_output(parser.parse(R"({"type":"thread.started","thread_id":"t"})"));
      for (const std::string_view content : contents) {
        scratch.write(file, content);
        worker->poll_files();
      }
      check_ending(*worker, input);
      return worker->transcript().usage();
    };
    const auto in_two_looks = usage_after({input.substr(0, input.size() / 2), input});
    // A command may write its file anew, so there a first half can stand by itself.
    promise(kind == command || in_two_looks == usage_after({input}),
            "when the engine looks at a growing file makes no difference", file);
  }
}

void agent_stream(std::string_view input) {
  static JsonParser parser;
  const auto events = events_in(input, input.size());
  promise(events_in(input, 1 + (input.size() % 17)) == events, "how a stream is cut makes no difference");
  for (const auto& provider :
       {agent::openai_chat(), agent::openai_responses(), agent::anthropic_messages()}) {
    agent::Completion reply;
    for (const std::string& data : events) provider->on_event(parser.parse(data), reply);
    promise(can_be_summed(reply.usage.value_or(ModelCall()).cost_usd),
            "a cost is an amount that can be summed");
    promise(reply.error.empty() || is_valid_json(reply.error), "an error is JSON", reply.error);
    // The toolbox does this to arguments that are no object.
    for (agent::ToolCall& call : reply.turn.calls) call.arguments = "{}";
    const std::string body = provider->request({}, {.turns = {reply.turn}}).body;
    promise(is_valid_json(body), "a reply can be sent back in the next request", body);
  }
}

}  // namespace tgrun::fuzz
