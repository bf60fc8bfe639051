#include "cli/dashboard/run_timeline.hpp"

#include <array>
#include <map>

#include <fmt/format.h>

#include "cli/landed_work.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/graph/folded_graph.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/overview.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/process/wall_clock.hpp"

namespace tgrun::cli {
namespace {

std::string note_for_card(const RunState& state, TaskIndex task) {
  const TaskState& progress = state.tasks[task];
  const TaskStatus status = state.graph.status(task);
  if (state.spec(task).is_unlisted()) return "unlisted";
  if (state.spec(task).is_fan_out() && status == TaskStatus::pending)
    return has_list(state, task) ? "" : "no list yet";
  if (const CallHeld* call = progress.open_call()) return "for approval of " + call->tool;
  if (const StepRecord* step = progress.running_step()) {
    if (!step->worker.empty()) return step->worker;
    const std::string role = replace_all(name_of(step->role), "_", " ");
    return step->owner->empty() ? role : fmt::format("{} of {}", role, *step->owner);
  }
  if (const auto* provider = state.waiting<ForProvider>(task)) return "for " + provider->worker;
  if (status == TaskStatus::waiting) return state.waits_for_answer(task) ? "for an answer" : "for approval";
  if (status == TaskStatus::done) return state.verified(task) ? "verified" : "unverified";
  if (status == TaskStatus::failed) return progress.is_cancelled ? "cancelled" : "";
  if (status == TaskStatus::skipped) return state.is_dropped(task) ? "dropped" : "";
  return status == TaskStatus::blocked ? "by " + progress.cause : "";
}

std::string card_of(const RunState& state, TaskIndex task) {
  std::string text;
  JsonWriter json(text);
  json.array([&] {
    json.value(state.graph.id(task));
    json.value(state.graph.status(task));
    json.value(state.tasks[task].attempts | std::views::transform(&Attempt::status));
    json.value(describe_task_cost(state.tasks[task]));
    json.value(note_for_card(state, task));
    if (!state.spec(task).options->item) return;
    // The page adds these up. A new card for the fan-out at each event of each item would be quadratic.
    Spend spend;
    spend.add(state.tasks[task].attempts);
    if (const auto known = spend.reported().value_or(Usage()).cost_usd)
      json.value(std::array{*known, spend.notional_usd()});
  });
  return text;
}

void write_outline(JsonWriter& json, const RunState& state) {
  json.key("phases").objects(state.plan->phases, [&](const Phase& phase) {
    json.field("id", phase.id);
    json.field("title", phase.title);
  });
  std::map<std::string_view, std::vector<const TaskSpec*>> items;
  for (const TaskSpec& spec : state.plan->tasks) {
    if (spec.options->item) items[spec.fan_out()].push_back(&spec);
  }
  const FoldedGraph folded = FoldedGraph::of(*state.plan).value();
  json.key("tasks").objects(folded.graph.tasks(), [&](TaskIndex task) {
    const TaskSpec& spec = state.spec(folded.in_plan[task]);
    json.field("id", spec.id);
    json.field("title", spec.options->title);
    json.field("phase", spec.options->phase);
    json.field("deps", ids_of(folded.graph, folded.graph.dependencies(task)));
    if (!spec.is_fan_out()) return;
    json.field("source", or_null(spec.list_source()));
    json.key("items").objects(items[spec.id], [&](const TaskSpec* item) {
      json.field("id", item->id);
      json.field("text", printable(item->options->item->text));
    });
  });
}

}  // namespace

void write_summary_fields(JsonWriter& json, const RunState& state, const BranchStatus& branch) {
  write_run_fields(json, state);
  const Timestamp now = wall_clock();
  const Duration since_last_event =
      state.status == RunStatus::running ? std::max(now - state.updated, Duration()) : Duration();
  json.field("now", now);
  json.field("wall_ms", wall_time_at(state, Timestamp::max()) + since_last_event);
  json.field("spend", describe_spend(state.spend()));
  write_overview(json.key("overview"), state, branch);
}

std::string_view owner_of(const StepRecord& step, const std::string& task) {
  const bool is_among_others = step.role == Role::landing_gate || step.role == Role::closing_gate;
  return step.owner->empty() && is_among_others ? task : *step.owner;
}

std::string describe_task_cost(const TaskState& task) {
  Spend spend;
  spend.add(task.attempts);
  const auto has_had_worker = [](const Attempt& attempt) {
    return std::ranges::any_of(attempt.steps,
                               [](const StepRecord& step) { return step.ended && !step.worker.empty(); });
  };
  return !spend.reported() && std::ranges::any_of(task.attempts, has_had_worker) ? "cost unknown"
                                                                                 : describe_cost(spend);
}

Result<> RunTimeline::catch_up() {
  return run_.catch_up([this](const Event& event) { add_frame(event); });
}

void RunTimeline::look_at_branch() {
  if (state().status == RunStatus::done) branch_ = branch_status_of(state());
}

void RunTimeline::add_frame(const Event& event) {
  branch_ = {};
  const bool is_list = event.as<ItemsListed>() != nullptr;
  if (is_list || event.as<PlanSet>() != nullptr || event.as<TasksAdded>() != nullptr ||
      event.as<TaskEdited>() != nullptr) {
    outline_seq_ = event.seq;
    cards_.resize(state().tasks.size());
  }
  std::vector<std::string_view> changed;
  const auto look_at = [&](TaskIndex task) {
    if (std::string card = card_of(state(), task); card != cards_[task])
      changed.emplace_back(cards_[task] = std::move(card));
  };
  const auto task = state().graph.find(event.task);
  // A drop takes the proof from every task, until the branch has been gated again.
  if (!task || is_list || event.as<TaskDropped>() != nullptr) {
    std::ranges::for_each(state().graph.tasks(), look_at);
  } else {
    look_at(*task);
  }

  std::string text = lines_(event);
  if (const auto* end = event.as<RunEnded>())
    text = fmt::format("The run ended as {}. {}", name_of(end->status), end->cause);
  frames_.push_back(json_object([&](JsonWriter& json) {
    json.field("ts", event.ts);
    if (task) json.field("task", event.task);
    if (event.as<PlanSet>() != nullptr && !state().periods.empty()) json.field("edits_plan", true);
    if (!text.empty()) json.field("text", trim(text));
    if (changed.empty()) return;
    json.key("cards").array([&] {
      for (const std::string_view card : changed) json.raw(card);
    });
  }));
}

void RunTimeline::write_update(JsonWriter& json, std::uint64_t after) const {
  json.object([&] {
    json.key("summary").object([&] { write_summary_fields(json, state(), branch_); });
    if (after < outline_seq_) json.key("outline").object([&] { write_outline(json, state()); });
    json.key("frames").array([&] {
      for (std::size_t at = after; at < frames_.size(); ++at) json.raw(frames_[at]);
    });
  });
}

}  // namespace tgrun::cli
