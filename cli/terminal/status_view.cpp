#include "cli/terminal/status_view.hpp"

#include <set>

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/summary.hpp"
#include "cli/terminal/table.hpp"
#include "cli/terminal/task_view.hpp"
#include "runtime/base/text/dollars.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/local_time.hpp"
#include "runtime/core/state/conflict.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/metrics.hpp"
#include "runtime/core/state/overview.hpp"
#include "runtime/core/state/standing.hpp"
#include "runtime/core/state/verified.hpp"
#include "runtime/machine/process/wall_clock.hpp"

namespace tgrun::cli {
namespace {

std::string describe_place(const StepRecord& step) {
  if (step.placement) return fmt::format(", job {} on {}", step.placement->job, step.placement->node);
  return has_process(step.role) ? ", in Slurm's queue" : "";
}

std::string describe_proof(const RunState& state, TaskIndex task) {
  return state.verified(task) ? "verified" : "unverified: " + why_unverified(state, task);
}

std::string describe_metrics(const RunState& state) {
  constexpr std::size_t max_path_bytes = 200;
  const Metrics metrics = Metrics::of(state);
  if (!metrics.parallelism() || metrics.critical_path.empty()) return {};
  return fmt::format(
      "  time{}: wall clock {}, agent time {}, work time {}, parallelism {:.2f}×\n  critical path: {}, {}\n",
      state.status == RunStatus::running ? " until the last event" : "", format_duration(metrics.wall),
      format_duration(metrics.agent), format_duration(metrics.work), *metrics.parallelism(),
      format_duration(metrics.critical_work),
      headline(fmt::to_string(fmt::join(ids_of(state.graph, metrics.critical_path), " -> ")),
               max_path_bytes));
}

}  // namespace

std::vector<std::string_view> ids_of(const TaskGraph& graph, std::span<const TaskIndex> tasks) {
  const auto ids =
      tasks | std::views::transform([&](TaskIndex task) -> std::string_view { return graph.id(task); });
  return {ids.begin(), ids.end()};
}

std::vector<TaskIndex> active_tasks(const TaskGraph& graph) {
  auto active =
      graph.tasks() | std::views::filter([&](TaskIndex task) { return is_active(graph.status(task)); });
  return {active.begin(), active.end()};
}

std::string note_on(const RunState& state, TaskIndex task) {
  const TaskState& progress = state.tasks[task];
  const TaskStatus status = state.graph.status(task);
  if (state.spec(task).is_fan_out() && (progress.cause.empty() || shown_status(state, task) != status)) {
    if (shown_status(state, task) != TaskStatus::done || items_of(state, task).empty())
      return describe_items(state, task);
    return fmt::format("{}; {}", describe_items(state, task), describe_proof(state, task));
  }
  if (status == TaskStatus::done) return describe_proof(state, task);
  if (state.is_set_aside(task) && !items_of(state, task).empty())
    return fmt::format("{}; {}", describe_items(state, task), describe_cause(state, task));
  if (!progress.cause.empty()) return describe_cause(state, task);
  if (const CallHeld* call = progress.open_call())
    return "waits for approval to call " + headline(describe_call(*call), 200);
  if (state.waits_for_answer(task)) return "asks: " + headline(progress.open_question(), 200);
  if (const ProviderWait* wait = state.provider_awaited_by(task))
    return describe_wait(wait->until, wall_clock(), wait->cause);
  const Attempt* attempt = progress.open_attempt();
  if (const auto& locks = state.spec(task).options->locks;
      attempt == nullptr && !locks.empty() && state.status == RunStatus::running &&
      status == TaskStatus::pending && state.graph.dependencies_done(task))
    return fmt::format("ready, once it has a worker and its locks: {}", fmt::join(locks, ", "));
  if (attempt == nullptr && status == TaskStatus::landing) return "waits for its turn to resolve a conflict";
  if (attempt == nullptr) return is_active(status) ? "between two attempts" : state.spec(task).options->title;
  const Standing standing = standing_of(state, task);
  if (standing.needs_approval) return "waits for approval";
  if (standing.awaits_line) return "waits for the others in its batch";
  if (standing.needs == Role::merge && progress.running_step() == nullptr &&
      state.status == RunStatus::running) {
    for (const TaskIndex other : active_tasks(state.graph)) {
      if (other != task && is_resolving(state, other) && share_a_file(state, task, other))
        return fmt::format("waits to land after {}, which has lost a conflict on its files",
                           state.graph.id(other));
    }
  }
  if (!standing.needs) return attempt->is_approved ? "approved" : "";
  const bool is_at_it = state.status == RunStatus::running && progress.running_step() != nullptr;
  const std::string location =
      is_at_it && state.venue == Venue::slurm ? describe_place(*progress.running_step()) : "";
  return fmt::format("{} the {} step{}", is_at_it ? "at" : "goes on at", name_of(*standing.needs), location);
}

std::string describe_progress(const RunState& state) {
  using enum TaskStatus;
  const auto unverified = std::ranges::count_if(state.graph.tasks(), [&](TaskIndex task) {
    return state.graph.status(task) == done && !state.verified(task);
  });
  const auto dropped =
      std::ranges::count_if(state.graph.tasks(), [&](TaskIndex task) { return state.is_dropped(task); });
  std::vector<std::string> parts;
  for (const TaskStatus status :
       {done, failed, blocked, running, reviewing, waiting, landing, pending, skipped}) {
    const std::size_t count = state.graph.progress().of(status);
    if (count == 0) continue;
    parts.push_back(fmt::format("{} {}", count, name_of(status)));
    if (status == skipped && dropped > 0)
      parts.back() = std::cmp_equal(dropped, count) ? fmt::format("{} dropped", count)
                                                    : fmt::format("{} ({} dropped)", parts.back(), dropped);
    if (status == done && unverified > 0) parts.back() += fmt::format(" ({} unverified)", unverified);
  }
  return parts.empty() ? "no tasks" : fmt::to_string(fmt::join(parts, ", "));
}

std::string describe_wait(Timestamp until, Timestamp now, std::string_view cause) {
  return fmt::format("until {:%H:%M:%S} (in {}): {}", local_time(until),
                     format_duration(std::max(until - now, Duration())), cause);
}

std::string describe_stale_commits(const RunState& state) {
  std::set<std::string> tasks;
  for (const Landing& landing : state.branch.landings) {
    const auto task = state.graph.find(landing.task);
    if (!task || state.graph.status(*task) != TaskStatus::done) tasks.insert(landing.task);
  }
  return tasks.empty()
             ? ""
             : fmt::format("It also holds commits of tasks that have since been reopened or removed: {}\n",
                           fmt::join(tasks, ", "));
}

std::string run_headline(const RunState& state) {
  constexpr std::size_t max_name_bytes = 80;
  const std::string spend = describe_spend(state.spend());
  return fmt::format("Run {} ({}) {}: {}{}{}", state.id, headline(state.plan->name, max_name_bytes),
                     state.is_paused && state.status == RunStatus::running ? "paused" : name_of(state.status),
                     describe_progress(state), spend.empty() ? "" : "; ", spend);
}

std::string task_table(const RunState& state, std::span<const TaskIndex> tasks) {
  constexpr std::size_t max_item_bytes = 60;
  std::vector<Row> rows{{"TASK", "STATUS", "ATTEMPTS", "NOTE"}};
  if (!tasks.empty() && state.spec(tasks.front()).options->item)
    rows.front().insert(rows.front().begin() + 1, "ITEM");
  for (const TaskIndex task : tasks) {
    rows.push_back({state.graph.id(task),
                    state.is_dropped(task) ? "dropped" : std::string(name_of(shown_status(state, task))),
                    state.spec(task).is_fan_out() ? "" : std::to_string(state.tasks[task].attempts.size()),
                    note_on(state, task)});
    if (const auto& item = state.spec(task).options->item)
      rows.back().insert(rows.back().begin() + 1, headline(item->text, max_item_bytes));
  }
  return format_table(std::move(rows));
}

std::string status_view(const RunState& state) {
  std::vector<TaskIndex> tasks;
  std::ranges::copy_if(state.graph.tasks(), std::back_inserter(tasks),
                       [&](TaskIndex task) { return !state.spec(task).options->item; });
  std::string text =
      fmt::format("{}\n{}{}", run_headline(state), state.cause, state.cause.empty() ? "" : "\n");
  constexpr std::size_t max_value_bytes = 200;
  for (const auto& [name, value] : state.plan->input_values())
    text += fmt::format("  input {}: {}\n", name, headline(value, max_value_bytes));
  const Spend spend = state.spend();
  if (spend.of_planning().reported())
    text += fmt::format("  planning: {}\n", describe_spend(spend.of_planning()));
  for (const Role role : {Role::executor, Role::reviewer}) {
    if (spend.of(role).reported())
      text += fmt::format("  {}s: {}\n", name_of(role), describe_spend(spend.of(role)));
  }
  if (const auto budget = state.budget_usd())
    text +=
        fmt::format("  budget: {} of {} spent\n", format_dollars(state.billed_usd), format_dollars(*budget));
  text += describe_metrics(state) + '\n' + task_table(state, tasks);
  for (const TaskIndex task : tasks) {
    if (!items_of(state, task).empty())
      text += fmt::format("\nThe items of {}: {}\n", state.graph.id(task),
                          command_for("show", state.graph.id(task), state.id));
  }
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.waits_for_answer(task)) text += describe_question(state, task);
  }
  if (!state.summary.empty()) text += "\nSummary:\n" + indented(state.summary, "  ");
  return text;
}

}  // namespace tgrun::cli
