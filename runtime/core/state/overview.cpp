#include "runtime/core/state/overview.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/text/words.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/spend.hpp"
#include "runtime/core/state/standing.hpp"
#include "runtime/core/state/verified.hpp"

namespace tgrun {
namespace {

using NeedKind = Overview::Need::Kind;

std::optional<NeedKind> need_of(const RunState& state, TaskIndex task) {
  const TaskStatus status = state.graph.status(task);
  if (state.waits_for_answer(task)) return NeedKind::question;
  if (state.tasks[task].open_call() != nullptr) return NeedKind::call;
  if (needs_approval(state, task)) return NeedKind::approval;
  if (status == TaskStatus::failed) return NeedKind::failure;
  if (status != TaskStatus::done || state.spec(task).is_fan_out() || state.verified(task) ||
      !is_verifiable(*state.plan, state.spec(task)))
    return std::nullopt;
  // What a resume will check needs nobody's judgement.
  const bool is_yet_to_be_gated =
      !breach_of(state, task) && (state.branch.is_rebuild_due || at_closing_gate(state, task));
  return is_yet_to_be_gated ? std::nullopt : std::optional(NeedKind::unverified);
}

struct NeedWords {
  std::string_view state;  ///< Follows the task's name.
  std::string text;
  Overview::Next remedy;
};

NeedWords words_for(const RunState& state, Overview::Need need) {
  const std::string& id = state.graph.id(need.task);
  const TaskState& task = state.tasks[need.task];
  const auto command = [&](std::string_view verb) { return command_for(verb, id, state.id); };
  switch (need.kind) {
    case NeedKind::question:
      return {"asks", std::string(task.open_question()), {"Answer " + id, command_to_answer(id, state.id)}};
    case NeedKind::approval:
      return {"waits for approval",
              "its work has passed, and waits for approval",
              {"Approve " + id, command("approve")}};
    case NeedKind::call:
      return {"waits to call a tool",
              fmt::format("it waits to call {} of {}", task.open_call()->tool, task.open_call()->server),
              {"Allow the call of " + id, command("approve")}};
    case NeedKind::failure: return {"has failed", task.cause, {"Try " + id + " again", command("retry")}};
    case NeedKind::unverified:
      return {"is not verified", why_unverified(state, need.task), {"Look at " + id, command("show")}};
  }
  std::unreachable();
}

bool has_changed_files(const RunState& state) {
  const auto has_landed_changes = [](const Attempt& attempt) {
    return !attempt.landed().empty() && !attempt.last(Role::executor)->result->changed.empty();
  };
  return std::ranges::any_of(state.tasks, [&](const TaskState& task) {
    return std::ranges::any_of(task.attempts, has_landed_changes);
  });
}

/// The first need. One command tries all the failed items of a fan-out again, and a list that was refused has
/// to be made again.
Overview::Need for_all_items(const RunState& state, const std::vector<Overview::Need>& needs) {
  const Overview::Need first = needs.front();
  if (const auto source = state.graph.find(state.spec(first.task).list_source());
      source && !state.tasks[first.task].is_cancelled)
    return {first.kind, *source};
  const auto fan_out = first.kind == NeedKind::failure ? fan_out_of(state, first.task) : std::nullopt;
  const bool has_several = fan_out && progress_of_items(state, *fan_out).of(TaskStatus::failed) > 1;
  return {first.kind, has_several ? *fan_out : first.task};
}

bool is_ready(const RunState& state, TaskIndex task) {
  return state.graph.status(task) == TaskStatus::done &&
         (state.verified(task) || !is_verifiable(*state.plan, state.spec(task)) ||
          (state.spec(task).is_fan_out() && items_of(state, task).empty()));
}

std::optional<Overview::Next> next_for(const RunState& state, const std::vector<Overview::Need>& needs,
                                       const BranchStatus& branch) {
  const auto command = [&](std::string_view verb) { return command_for(verb, {}, state.id); };
  Overview::Next go_on{"To go on", command("resume")};
  const bool is_live = state.status == RunStatus::running;
  if (!needs.empty() && needs.front().kind < NeedKind::failure) return words_for(state, needs.front()).remedy;
  const bool was_cut_short = state.status == RunStatus::interrupted || state.status == RunStatus::cancelled;
  if (was_cut_short || (is_live && state.is_paused)) return go_on;
  if (!needs.empty()) return words_for(state, for_all_items(state, needs)).remedy;
  if (is_live) return Overview::Next{"Watch it", command("wait")};
  if (state.status != RunStatus::done ||
      std::ranges::any_of(state.graph.tasks(), [&](TaskIndex task) { return state.is_open(task); }))
    return go_on;
  if (!has_changed_files(state) || branch.is_applied || branch.is_merged) return std::nullopt;
  if (branch.base_moved_by > 0) return Overview::Next{"Move it onto your branch", command("rebase")};
  if (state.branch.base.has_remote) return Overview::Next{"Open or update the pull request", command("pr")};
  return Overview::Next{"Take it", command("apply")};
}

/// The first few, and how many more.
std::string list_some(const auto& items, const auto& name) {
  constexpr std::size_t most = 6;
  std::vector<std::string> names;
  for (const auto& item : items | std::views::take(most)) names.push_back(name(item));
  const std::string more = items.size() > most ? fmt::format(", and {} more", items.size() - most) : "";
  return fmt::format("{}{}", fmt::join(names, ", "), more);
}

}  // namespace

Overview overview_of(const RunState& state, const BranchStatus& branch) {
  Overview overview;
  for (const TaskIndex task : state.graph.tasks()) {
    if (const auto kind = need_of(state, task)) {
      overview.needs.push_back({*kind, task});
    } else if (is_ready(state, task)) {
      overview.ready.push_back(task);
    }
  }
  // A fan-out that is ready stands for its items.
  std::set<std::string_view> whole;
  for (const TaskIndex task : overview.ready) {
    if (state.spec(task).is_fan_out()) whole.insert(state.graph.id(task));
  }
  std::erase_if(overview.ready, [&](TaskIndex task) { return whole.contains(state.spec(task).fan_out()); });
  std::ranges::stable_sort(overview.needs, {}, &Overview::Need::kind);
  overview.next = next_for(state, overview.needs, branch);
  return overview;
}

std::string describe_overview(const RunState& state, const BranchStatus& branch) {
  const Overview overview = overview_of(state, branch);
  const auto id_of = [&](TaskIndex task) { return state.graph.id(task); };
  const auto with_state = [&](Overview::Need need) {
    return fmt::format("{} {}", id_of(need.task), words_for(state, need).state);
  };
  std::string text;
  if (!overview.needs.empty()) text += fmt::format("Needs you: {}\n", list_some(overview.needs, with_state));
  if (!overview.ready.empty()) text += fmt::format("Ready: {}\n", list_some(overview.ready, id_of));
  if (const std::string cost = describe_cost(state.spend()); !cost.empty())
    text += fmt::format("Cost: {}\n", cost);
  if (branch.is_merged) text += "The work has been merged.\n";
  if (overview.next) text += fmt::format("{}: {}\n", overview.next->text, overview.next->command);
  return text;
}

void write_overview(JsonWriter& json, const RunState& state, const BranchStatus& branch) {
  constexpr std::size_t most = 100;
  const Overview overview = overview_of(state, branch);
  std::map<std::pair<NeedKind, std::string_view>, std::size_t> alike;
  for (const Overview::Need need : overview.needs) ++alike[{need.kind, state.spec(need.task).fan_out()}];
  json.object([&] {
    json.key("needs").objects(overview.needs | std::views::take(most), [&](Overview::Need need) {
      const NeedWords words = words_for(state, need);
      json.field("kind", need.kind);
      json.field("task", state.graph.id(need.task));
      json.field("text", words.text);
      json.field("command", words.remedy.command);
      if (const std::string_view fan_out = state.spec(need.task).fan_out(); !fan_out.empty()) {
        json.field("item_of", fan_out);
        json.field("items_alike", alike.at({need.kind, fan_out}));
      }
    });
    json.field("needs_count", overview.needs.size());
    json.field("ready", overview.ready | std::views::take(most) |
                            std::views::transform(
                                [&](TaskIndex task) -> std::string_view { return state.graph.id(task); }));
    json.field("ready_count", overview.ready.size());
    json.field("cost", or_null(describe_cost(state.spend())));
    if (!overview.next) {
      json.field("next", std::nullopt);
      return;
    }
    json.key("next").object([&] {
      json.field("text", overview.next->text);
      json.field("command", overview.next->command);
    });
  });
}

std::string command_for(std::string_view verb, std::string_view task, const RunId& run) {
  if (task.starts_with('-')) return fmt::format("tgrun {} --run {} -- {}", verb, run, shell_word(task));
  return fmt::format("tgrun {}{}{} --run {}", verb, task.empty() ? "" : " ",
                     task.empty() ? "" : shell_word(task), run);
}

std::string command_to_answer(std::string_view task, const RunId& run) {
  return command_for("answer", task, run) + " 'YOUR ANSWER'";
}

}  // namespace tgrun
