#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/live_steps.hpp"
#include "cli/run_choice.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/input_view.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/user_engine.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/process/wall_clock.hpp"
#include "runtime/machine/store/run_lock.hpp"

namespace tgrun::cli {
namespace {

constexpr std::size_t max_detail_bytes = 100;

std::vector<ChosenRun> live_runs(const Store& store) {
  std::vector<ChosenRun> runs;
  for (const RunEntry& entry : store.list()) {
    if (!RunLock::is_held(entry.folder)) continue;
    auto state = read_run(entry.folder);
    if (!state) print_note(fmt::format("tgrun: warning: {}\n", state.error().message));
    if (state && state->status == RunStatus::running) runs.push_back({entry.folder, std::move(*state)});
  }
  return runs;
}

std::string describe(const LiveStep& step) {
  std::string text = fmt::format("{} {}", name_of(step.record->role),
                                 step.record->check->run.empty()
                                     ? step.record->id()
                                     : '`' + headline(step.record->check->run, max_detail_bytes) + '`');
  text += ", " + format_duration(wall_clock() - step.record->started);
  if (!step.spend.empty()) text += ", " + step.spend;
  return step.doing.empty() ? text : text + ": " + headline(step.doing, max_detail_bytes);
}

std::string tree_of(const Engine& engine, const ChosenRun& run) {
  const RunState& state = run.state;
  const auto pid = engine.process_of(state.id);
  std::string text = fmt::format("{}\n{}{}\n", run_headline(state),
                                 pid ? fmt::format("pid {}, in ", *pid) : "in ", state.origin.workdir);
  if (const std::string inputs = describe_inputs(*state.plan); !inputs.empty())
    text += fmt::format("with {}\n", inputs);
  const auto active = active_tasks(state.graph);
  for (const TaskIndex task : active) {
    const bool is_last = task == active.back();
    const auto step = live_step_of(run.folder, state, task);
    const std::size_t attempts = state.tasks[task].attempts.size();
    text += fmt::format("{} {}{}\n{}  └─ {}\n", is_last ? "└─" : "├─", state.graph.id(task),
                        attempts == 0 ? "" : fmt::format(", attempt {}", attempts), is_last ? " " : "│",
                        step ? describe(*step) : headline(note_on(state, task), max_detail_bytes));
  }
  return text;
}

void write_live_run(const Engine& engine, JsonWriter& json, const ChosenRun& run) {
  write_run_fields(json, run.state);
  json.field("pid", engine.process_of(run.state.id));
  json.key("steps").array([&] {
    for (const TaskIndex task : run.state.graph.tasks()) {
      if (const auto step = live_step_of(run.folder, run.state, task))
        json.object([&] { write_live_step_fields(json, *step); });
    }
  });
}

}  // namespace

Result<int> ps_command(Invocation& call) {
  TGRUN_TRY(call.parse({call.json_flag()}));

  const auto runs = live_runs(TGRUN_TRY(Store::of_user()));
  const auto engine = TGRUN_TRY(open_engine());
  if (call.wants_json()) {
    print_json(runs, std::bind_front(write_live_run, std::cref(*engine)));
  } else if (runs.empty()) {
    print_note("No run is live. `tgrun list` shows those that have stopped.\n");
  } else {
    for (const ChosenRun& run : runs)
      print_result((&run == &runs.front() ? "" : "\n") + tree_of(*engine, run));
  }
  return exit_status::ok;
}

}  // namespace tgrun::cli
