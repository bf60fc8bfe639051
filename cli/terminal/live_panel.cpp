#include "cli/terminal/live_panel.hpp"

#include <condition_variable>
#include <mutex>
#include <set>

#include <fmt/format.h>
#include <unistd.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/terminal/summary.hpp"
#include "cli/terminal/width.hpp"
#include "runtime/base/text/dollars.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/metrics.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/process/wall_clock.hpp"
#include "runtime/machine/store/step_tail.hpp"

namespace tgrun::cli {
namespace {

using enum TaskStatus;

struct TaskRow {
  std::string id;
  std::string step;
  std::string attempt;
  std::string time;
  std::string detail;
  Tone tone = Tone::busy;
};

std::string in_seconds(Duration duration) {
  return duration < std::chrono::seconds(1)
             ? "0s"
             : format_duration(std::chrono::floor<std::chrono::seconds>(duration));
}

TaskRow row_of(const RunFolder& folder, const RunState& state, TaskIndex task, Timestamp now) {
  constexpr std::size_t max_name_columns = 24;

  const TaskState& progress = state.tasks[task];
  const TaskSpec& spec = state.spec(task);
  TaskRow row{.id = clipped(printable(spec.id), max_name_columns)};
  if (spec.is_fan_out()) {
    row.detail = describe_items(state, task);
    return row;
  }
  // Paths differ at their ends.
  if (const std::size_t prefix = spec.fan_out().size(); prefix > 0) {
    const std::string_view own = std::string_view(spec.id).substr(prefix + 1);
    constexpr std::size_t room = max_name_columns - 3;
    row.id =
        own.size() <= room ? fmt::format("  {}", own) : fmt::format("  …{}", own.substr(own.size() - room));
  }
  if (!progress.attempts.empty()) row.attempt = fmt::format("attempt {}", progress.attempts.size());
  const StepRecord* step = progress.running_step();
  if (step == nullptr) {
    row.step = state.graph.status(task) == waiting ? "waiting" : "";
    row.detail = state.waits_for_approval(task) ? "for you: " + command_for("approve", spec.id, state.id)
                                                : note_on(state, task);
    row.tone = Tone::warning;
    return row;
  }
  row.step = name_of(step->role);
  row.time = in_seconds(now - step->started);
  // What it has just said needs the room more than its command does.
  const std::string latest =
      doing_now(folder.step_files(spec.id, step->dispatch, step->role), is_agents_step(*state.plan, *step));
  row.detail = headline(step->worker + (step->role == Role::executor ? spec.run : step->check->run),
                        latest.empty() ? 200 : 20);
  if (!latest.empty()) row.detail += " · " + latest;
  return row;
}

/// Those that need a person come first, and those that only wait come last. Items stand beneath their
/// fan-out.
std::vector<TaskIndex> panel_tasks(const RunState& state) {
  auto active = active_tasks(state.graph);
  std::ranges::sort(active, {}, [&](TaskIndex task) {
    const bool needs_person = state.waits_for_approval(task) || state.waits_for_answer(task);
    return std::tuple(!needs_person, state.graph.status(task) == waiting, task);
  });
  std::vector<TaskIndex> tasks;
  std::set<TaskIndex> shown;
  for (const TaskIndex task : active) {
    const auto fan_out = fan_out_of(state, task);
    if (!shown.insert(fan_out.value_or(task)).second) continue;
    tasks.push_back(fan_out.value_or(task));
    if (fan_out)
      std::ranges::copy_if(active, std::back_inserter(tasks),
                           [&](TaskIndex other) { return fan_out_of(state, other) == fan_out; });
  }
  return tasks;
}

std::string repeated(std::string_view sign, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += sign;
  return text;
}

TonedLine progress_line(const RunState& state, Timestamp now, std::size_t columns) {
  const Progress& progress = state.graph.progress();
  const std::size_t cells = std::clamp<std::size_t>(columns / 5, 4, 24);
  const auto cells_of = [&](std::size_t count) {
    return count * cells / std::max<std::size_t>(progress.total, 1);
  };
  const std::size_t good = cells_of(progress.of(done));
  const std::size_t ended = cells_of(progress.total - progress.unended());
  std::string figures = fmt::format(" {}/{} done · {}", progress.of(done), progress.total,
                                    in_seconds(wall_time_at(state, now) + now - state.updated));
  if (const std::string cost = describe_cost(state.spend()); !cost.empty()) figures += " · " + cost;
  if (const auto budget = state.budget_usd()) figures += " · budget " + format_dollars(*budget);
  std::string others;
  for (const TaskStatus status : {failed, blocked, skipped, waiting, pending}) {
    if (progress.of(status) > 0) others += fmt::format(" · {} {}", progress.of(status), name_of(status));
  }
  return {{repeated("█", good), Tone::good},
          {repeated("▒", ended - good), Tone::bad},
          {repeated("░", cells - ended), Tone::faint},
          {state.is_paused ? " PAUSED" : "", Tone::warning},
          {figures, Tone::strong},
          {others}};
}

/// A live run at a glance: a line for each active task that fits, and a progress bar.
std::vector<TonedLine> live_panel(const RunFolder& folder, const RunState& state, Timestamp now,
                                  Screen screen) {
  // Half of the screen at most, so that the panel still fits when a narrower window wraps it.
  const std::size_t room = std::max<std::size_t>(screen.rows / 2, 2) - 1;
  const auto tasks = panel_tasks(state);
  std::vector<TaskRow> rows;
  for (const TaskIndex task : tasks | std::views::take(tasks.size() > room ? room - 1 : room))
    rows.push_back(row_of(folder, state, task, now));
  const auto column = [&](const TaskRow& row, std::string TaskRow::* cell) {
    std::size_t widest = 0;
    for (const TaskRow& other : rows) widest = std::max(widest, width_of(other.*cell));
    return padded(row.*cell, widest == 0 ? 0 : widest + 2);
  };
  std::vector<TonedLine> lines;
  lines.reserve(rows.size() + 2);
  for (const TaskRow& row : rows) {
    lines.push_back({{"› ", row.tone},
                     {column(row, &TaskRow::id), Tone::strong},
                     {column(row, &TaskRow::step), row.tone},
                     {column(row, &TaskRow::attempt) + column(row, &TaskRow::time), Tone::faint},
                     {row.detail}});
  }
  if (rows.size() < tasks.size())
    lines.push_back({{fmt::format("  and {} more", tasks.size() - rows.size()), Tone::faint}});
  lines.push_back(progress_line(state, now, screen.columns));
  return lines;
}

}  // namespace

void draw_live_panel(const RunFollower& run) {
  const RunState& state = run.state();
  const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
  if (state.status != RunStatus::running || (foreground > 0 && foreground != ::getpgrp())) {
    set_footer({});
    return;
  }
  set_footer(live_panel(run.folder(), state, wall_clock(), screen_size()));
}

void wait_to_poll(const RunState& state, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, Duration(100 + (state.tasks.size() / 1000)),
                                         [] { return false; });
}

std::jthread keep_live_panel(const RunFolder& folder) {
  return std::jthread([run = RunFollower(folder)](const std::stop_token& stop) mutable {
    while (!stop.stop_requested() && run.catch_up()) {
      draw_live_panel(run);
      wait_to_poll(run.state(), stop);
    }
    set_footer({});
  });
}

}  // namespace tgrun::cli
