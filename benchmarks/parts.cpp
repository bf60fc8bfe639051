// What each part costs for one task, on a plan of 10,000.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/schedule/scheduler.hpp"
#include "runtime/core/state/evolve.hpp"
#include "runtime/core/state/next_step.hpp"
#include "runtime/core/state/opening.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/loader/plan_loader.hpp"
#include "runtime/machine/process/worker_limit.hpp"
#include "runtime/machine/store/event_decoder.hpp"
#include "runtime/machine/store/event_encoder.hpp"

namespace tgrun {
namespace {

constexpr int task_count = 10'000;

/// In JSON, which is YAML too.
std::string plan_text() {
  std::string text = R"({"tasks": [{"id": "t0", "run": "true"})";
  for (int task = 1; task < task_count; ++task)
    text += fmt::format(R"(, {{"id": "t{}", "run": "true", "deps": ["t{}"]}})", task, task / 2);
  return text + "]}";
}

std::shared_ptr<const Plan> load(const std::string& text) {
  return std::make_shared<Plan>(parse_plan(text, "plan", {.directory = "/"}).plan.value_or(Plan()));
}

/// All the decisions of a run whose every step succeeds.
Recorder decide(const std::shared_ptr<const Plan>& plan) {
  Recorder run({}, [] { return Timestamp(); });
  run.record(Event{RunCreated{.run = "r"}}).value();
  record_opening(run, {.plan = plan}).value();
  const RunState& state = run.state();
  WorkerLimit limit(1);
  WorkerLimit::Share share(limit, [] {});
  Scheduler scheduler(state, 1, share);
  while (const auto grant = scheduler.grant(state, {})) {
    while (state.graph.status(grant->task) != TaskStatus::done) {
      const StepRecord* step = state.tasks[grant->task].running_step();
      run.record(step == nullptr ? next_events(state, grant->task, {})
                                 : std::vector<Event>{{StepFinished{step->role, step->dispatch},
                                                       state.graph.id(grant->task), 1}})
          .value();
    }
    scheduler.release(state, *grant);
  }
  return run;
}

std::string encode(const std::vector<Event>& events) {
  std::string log;
  for (const Event& event : events) encode_event(event, log);
  return log;
}

void measure(benchmark::State& rounds, const auto& work) {
  while (rounds.KeepRunningBatch(task_count)) benchmark::DoNotOptimize(work());
}

void load_json(benchmark::State& rounds) {
  measure(rounds, [text = plan_text()] { return load(text); });
}

void load_yaml(benchmark::State& rounds) {
  measure(rounds, [text = "# YAML\n" + plan_text()] { return load(text); });
}

void schedule_and_record(benchmark::State& rounds) {
  measure(rounds, [plan = load(plan_text())] { return decide(plan).state().seq; });
}

void encode_events(benchmark::State& rounds) {
  measure(rounds, [events = decide(load(plan_text())).take_unwritten()] { return encode(events); });
}

void decode_events(benchmark::State& rounds) {
  measure(rounds, [log = encode(decide(load(plan_text())).take_unwritten())] {
    EventDecoder decoder;
    std::uint64_t seq = 0;
    for (std::string_view rest = log; !rest.empty();)
      seq = decoder.decode(take_until(rest, '\n')).value().seq;
    return seq;
  });
}

void fold_events(benchmark::State& rounds) {
  measure(rounds, [events = decide(load(plan_text())).take_unwritten()] {
    RunState state;
    for (const Event& event : events) evolve(state, event).value();
    return state.seq;
  });
}

void write_status(benchmark::State& rounds) {
  measure(rounds, [state = decide(load(plan_text())).take_state()] { return status_json(state); });
}

BENCHMARK(load_json);
BENCHMARK(load_yaml);
BENCHMARK(schedule_and_record);
BENCHMARK(encode_events);
BENCHMARK(decode_events);
BENCHMARK(fold_events);
BENCHMARK(write_status);

}  // namespace
}  // namespace tgrun
