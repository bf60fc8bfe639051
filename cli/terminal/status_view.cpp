#include "cli/terminal/status_view.hpp"

#include <set>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "cli/terminal/table.hpp"
#include "runtime/process/wall_clock.hpp"
#include "runtime/state/standing.hpp"
#include "runtime/text/dollars.hpp"
#include "runtime/text/duration.hpp"
#include "runtime/text/excerpt.hpp"

namespace tgrun::cli {
namespace {

std::string note_on(const RunState& state, TaskIndex task) {
  const TaskState& progress = state.tasks[task];
  switch (state.graph.status(task)) {
    case TaskStatus::done: return state.verified(task) ? "verified" : "unverified: it has no check or review";
    case TaskStatus::failed: return progress.cause;
    case TaskStatus::blocked: return progress.cause + " failed";
    default: break;
  }
  if (const ProviderWait* wait = state.wait_of(progress.waits_for);
      wait != nullptr && state.graph.status(task) == TaskStatus::waiting) {
    return describe_wait(wait->until, wall_clock(), wait->cause);
  }
  const Attempt* attempt = progress.open_attempt();
  if (attempt == nullptr) return state.spec(task).title;
  const auto step = standing_of(state, task).needs;
  if (!step) return {};
  return fmt::format("{} the {} step", state.status == RunStatus::running ? "at" : "goes on at",
                     name_of(*step));
}

}  // namespace

std::string describe_progress(const RunState& state) {
  using enum TaskStatus;
  const auto unverified = std::ranges::count_if(state.graph.tasks(), [&](TaskIndex task) {
    return state.graph.status(task) == done && !state.verified(task);
  });
  std::vector<std::string> parts;
  for (const TaskStatus status :
       {done, failed, blocked, running, reviewing, waiting, landing, pending, skipped}) {
    const std::size_t count = state.graph.progress().of(status);
    if (count == 0) continue;
    parts.push_back(fmt::format("{} {}", count, name_of(status)));
    if (status == done && unverified > 0) parts.back() += fmt::format(" ({} unverified)", unverified);
  }
  return parts.empty() ? "no tasks" : fmt::to_string(fmt::join(parts, ", "));
}

std::string describe_spend(const Spend& spend) {
  const auto usage = spend.reported();
  if (!usage) return {};
  std::string cost = "cost unknown";
  if (usage->cost_usd && (spend.cost_usd() || *usage->cost_usd > 0)) {
    cost = (spend.cost_usd() ? "" : "at least ") + format_dollars(*usage->cost_usd);
  }
  if (const double notional = spend.notional_usd(); notional > 0) {
    cost += format_dollars(notional) == format_dollars(*usage->cost_usd)
                ? " (notional)"
                : fmt::format(" ({} of it notional)", format_dollars(notional));
  }
  return fmt::format("{}, {} tokens", cost,
                     usage->input_tokens + usage->cached_tokens + usage->output_tokens);
}

std::string describe_wait(Timestamp until, Timestamp now, std::string_view cause) {
  return fmt::format("until {:%H:%M:%S} (in {}): {}",
                     fmt::localtime(std::chrono::system_clock::to_time_t(until)),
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
                     name_of(state.status), describe_progress(state), spend.empty() ? "" : "; ", spend);
}

std::string status_view(const RunState& state) {
  std::vector<Row> rows{{"TASK", "STATUS", "ATTEMPTS", "NOTE"}};
  for (const TaskIndex task : state.graph.tasks()) {
    rows.push_back({state.graph.id(task), std::string(name_of(state.graph.status(task))),
                    std::to_string(state.tasks[task].attempts.size()), note_on(state, task)});
  }
  std::string text =
      fmt::format("{}\n{}{}", run_headline(state), state.cause, state.cause.empty() ? "" : "\n");
  const Spend spend = state.spend();
  for (const Role role : {Role::executor, Role::reviewer}) {
    if (spend.of(role).reported())
      text += fmt::format("  {}s: {}\n", name_of(role), describe_spend(spend.of(role)));
  }
  if (const auto budget = state.budget_usd())
    text +=
        fmt::format("  budget: {} of {} spent\n", format_dollars(state.billed_usd), format_dollars(*budget));
  return text + '\n' + format_table(std::move(rows));
}

}  // namespace tgrun::cli
