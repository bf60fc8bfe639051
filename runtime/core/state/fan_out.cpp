#include "runtime/core/state/fan_out.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include <fmt/format.h>

#include "runtime/base/text/plural.hpp"
#include "runtime/core/graph/reach.hpp"
#include "runtime/core/plan/items.hpp"

namespace tgrun {
namespace {

/// When the dependency began the report that holds the list.
std::uint64_t seq_of_report(const RunState& state, TaskIndex source) {
  const Attempt* attempt = state.tasks[source].current();
  const StepRecord* executor = attempt == nullptr ? nullptr : attempt->last(Role::executor);
  return executor == nullptr ? 0 : executor->started_seq;
}

bool has_come_to_something(const RunState& state, TaskIndex item) {
  const TaskState& progress = state.tasks[item];
  return state.graph.status(item) == TaskStatus::done ||
         (progress.has_ever_landed() && !state.is_set_aside(item)) || progress.running_step() != nullptr;
}

/// Whether a person may have taken it out of the list on purpose.
bool has_given_trouble(const RunState& state, TaskIndex item) {
  const TaskState& progress = state.tasks[item];
  const auto has_failed = [](const Attempt& attempt) { return attempt.status == Attempt::Status::failed; };
  return progress.cause == state.graph.id(item) || state.graph.status(item) == TaskStatus::failed ||
         !progress.open_question().empty() || std::ranges::any_of(progress.attempts, has_failed);
}

}  // namespace

std::vector<TaskIndex> items_of(const RunState& state, TaskIndex task) {
  std::vector<TaskIndex> items;
  if (!state.spec(task).is_fan_out()) return items;
  std::ranges::copy_if(state.graph.dependencies(task), std::back_inserter(items),
                       [&](TaskIndex other) { return state.spec(other).fan_out() == state.graph.id(task); });
  std::ranges::sort(items);
  return items;
}

std::optional<TaskIndex> fan_out_of(const RunState& state, TaskIndex task) {
  return state.spec(task).options->item ? state.graph.find(state.spec(task).fan_out()) : std::nullopt;
}

bool is_only_listed_by(const TaskSpec& task, const std::string& dependency) {
  return task.options->item && std::ranges::count(task.deps, dependency) == 0;
}

bool gives_list(const RunState& state, TaskIndex task) {
  const std::string& id = state.graph.id(fan_out_of(state, task).value_or(task));
  return std::ranges::any_of(std::views::keys(state.listed_at), [&](const std::string& fan_out) {
    return state.spec(state.graph.find(fan_out).value()).list_source() == id;
  });
}

bool has_list(const RunState& state, TaskIndex fan_out) {
  const auto listed = state.listed_at.find(state.graph.id(fan_out));
  return listed == state.listed_at.end() || listed->second > 0;
}

bool is_list_due(const RunState& state, TaskIndex fan_out) {
  const auto source = state.graph.find(state.spec(fan_out).list_source());
  if (!source || state.graph.status(*source) != TaskStatus::done) return false;
  const TaskStatus status = state.graph.status(fan_out);
  const TaskState& progress = state.tasks[fan_out];
  if (status == TaskStatus::done || status == TaskStatus::failed || is_active(status) ||
      progress.is_left_out || progress.cause == state.graph.id(fan_out))
    return false;
  // The report of a mend is about that.
  if (has_list(state, fan_out) && state.tasks[*source].is_mending()) return false;
  return state.listed_at.at(state.graph.id(fan_out)) < seq_of_report(state, *source);
}

std::optional<ListOrder> next_list_order(const RunState& state) {
  for (const auto& [id, seq] : state.listed_at) {
    const TaskIndex fan_out = state.graph.find(id).value();
    if (!is_list_due(state, fan_out)) continue;
    const TaskIndex source = state.graph.find(state.spec(fan_out).list_source()).value();
    const TaskSpec& spec = state.spec(source);
    ListOrder order{
        .fan_out = fan_out, .report_seq = seq_of_report(state, source), .is_workers = !spec.prompt.empty()};
    for (const TaskIndex task : spec.is_fan_out() ? items_of(state, source) : std::vector{source})
      order.tasks.push_back(state.graph.id(task));
    return order;
  }
  return std::nullopt;
}

std::vector<std::string> with_items_under_way(const RunState& state, TaskIndex fan_out,
                                              std::vector<std::string> items) {
  const auto above = with_ancestors(state.graph, {fan_out});
  std::unordered_set<std::string> passed_over(items.begin(), items.end());
  std::vector<std::string> begun;
  for (const TaskIndex task : state.graph.tasks()) {
    const auto stage = fan_out_of(state, task);
    if (!stage || !above[*stage] || state.spec(*stage).list_source() != state.spec(fan_out).list_source())
      continue;
    std::string text = state.spec(task).options->item.value_or(Item()).text;
    if (!has_come_to_something(state, task)) {
      if (has_given_trouble(state, task)) passed_over.insert(std::move(text));
    } else if (*stage != fan_out) {
      begun.push_back(std::move(text));
    }
  }
  std::ranges::copy_if(begun, std::back_inserter(items),
                       [&](const std::string& text) { return passed_over.insert(text).second; });
  return items;
}

void take_list_again(RunState& state, TaskIndex item) {
  const auto own = fan_out_of(state, item);
  for (auto& [id, seq] : state.listed_at) {
    if (own && state.spec(state.graph.find(id).value()).list_source() == state.spec(*own).list_source())
      seq = std::min<std::uint64_t>(seq, 1);  // Before any report, though it still has a list.
  }
}

Result<Plan> plan_with_list(const RunState& state, TaskIndex fan_out, const std::vector<std::string>& items) {
  TGRUN_TRY(check_items(items));
  Plan plan = *state.plan;
  const std::unordered_set<std::string_view> listed(items.begin(), items.end());
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.spec(task).fan_out() != state.graph.id(fan_out)) continue;
    if (auto& item = plan.tasks[task].options.edit().item)
      item->is_unlisted = !has_come_to_something(state, task) && !listed.contains(item->text);
  }
  TGRUN_TRY(add_items(plan, fan_out, items));
  return plan;
}

Progress progress_of_items(const RunState& state, TaskIndex fan_out) {
  Progress progress;
  for (const TaskIndex item : items_of(state, fan_out)) {
    ++progress.total;
    ++progress.counts.at(std::to_underlying(state.graph.status(item)));
  }
  return progress;
}

std::string describe_items(const RunState& state, TaskIndex fan_out) {
  using enum TaskStatus;
  const Progress progress = progress_of_items(state, fan_out);
  if (progress.total == 0) {
    return has_list(state, fan_out)
               ? "its list is empty, so there is nothing to do"
               : fmt::format("its items will come from {}", state.spec(fan_out).list_source());
  }
  std::string text = fmt::format("{} of {} done", progress.of(done), counted(progress.total, "item"));
  for (const TaskStatus status : {failed, blocked, running, reviewing, waiting, landing, pending, skipped}) {
    if (progress.of(status) > 0) text += fmt::format(", {} {}", progress.of(status), name_of(status));
  }
  return text;
}

TaskStatus shown_status(const RunState& state, TaskIndex task) {
  using enum TaskStatus;
  const TaskStatus own = state.graph.status(task);
  if (!state.spec(task).is_fan_out() || (own != pending && own != blocked && own != done)) return own;
  const Progress items = progress_of_items(state, task);
  if (items.of(running) + items.of(reviewing) + items.of(landing) > 0) return running;
  if (items.of(failed) > 0) return failed;
  if (items.of(waiting) > 0) return waiting;
  return own == done && items.of(done) < items.total ? pending : own;
}

}  // namespace tgrun
