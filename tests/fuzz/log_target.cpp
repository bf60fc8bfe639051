#include <simdjson.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/evolve.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/store/event_decoder.hpp"
#include "runtime/machine/store/event_encoder.hpp"
#include "runtime/machine/store/log_file.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::fuzz {
namespace {

/// With the right checksum, without which no mutation would get as far as the decoder.
std::string resealed(std::string_view line) {
  const std::string_view body = line.substr(0, std::min(line.rfind(R"(,"crc":)"), line.rfind('}')));
  return std::string(body).append(Seal(body).text());
}

void check_proof(const RunState& state, TaskIndex task) {
  const Attempt* attempt = state.tasks[task].current();
  const StepRecord* executor = attempt == nullptr ? nullptr : attempt->last(Role::executor);
  promise(executor != nullptr && executor->result->succeeded(), "a done task's executor exited cleanly");
  promise(state.graph.dependencies_done(task), "a task is done only after its dependencies");
  for (const Check& check : state.plan->gate_of(state.spec(task))) {
    const auto is_green = [&](const StepRecord& step) {
      return step.role == Role::gate && step.check->run == check.run && step.finished() &&
             step.result->succeeded();
    };
    promise(std::ranges::any_of(attempt->steps, is_green), "a done task's gate ran green", check.run);
  }
  if (!state.spec(task).require_review) return;
  const StepRecord* reviewer = attempt->last(Role::reviewer);
  promise(reviewer != nullptr && reviewer->dispatch != executor->dispatch &&
              reviewer->result->verdict.value_or(Verdict()).outcome == Outcome::pass,
          "a done task has a PASS from another dispatch");
}

}  // namespace

Event through_the_log(const Event& event) {
  static EventDecoder decoder;
  std::string line;
  encode_event(event, line);
  promise(line.find('\n') == line.size() - 1, "an event is one line", line);
  const auto read = decoder.decode(trim(line));
  promise(read.has_value(), "an event that was written can be read", line + testing::error_of(read));
  std::string again;
  encode_event(*read, again);
  promise(again == line, "an event is read as it was written", line + again);
  return *read;
}

bool is_valid_json(std::string_view text) {
  static simdjson::dom::parser parser;
  return parser.parse(text.data(), text.size()).error() == simdjson::SUCCESS;
}

/// Unlike a replay it numbers the events itself and goes on after a refusal, so that lines can be dropped,
/// repeated and moved.
void event_log(std::string_view input) {
  static const testing::Scratch scratch;
  static EventDecoder decoder;
  RunState state;
  std::string taken;
  for (const std::string_view line : split(input, '\n')) {
    auto event = decoder.decode(resealed(line));
    if (!event) continue;
    event->seq = state.seq + 1;
    if (!evolve(state, *event)) continue;
    encode_event(*event, taken);
    if (event->as<TaskDone>() != nullptr) check_proof(state, *state.graph.find(event->task));
  }
  const std::string status = status_json(state);
  promise(is_valid_json(status), "the status is JSON", status);

  const std::string torn = taken.substr(0, input.size() % 40);
  const auto replay = replay_log(scratch.write("log", taken + torn));
  promise(replay.has_value(), "the events that were taken replay", testing::error_of(replay));
  promise(replay->torn_at.has_value() != torn.empty(), "a torn line is seen");
  promise(status_json(replay->state) == status, "a refused event or a torn line changes nothing", status);
}

}  // namespace tgrun::fuzz
