#include "cli/terminal/summary.hpp"

#include <csignal>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/old_tests.hpp"
#include "runtime/core/state/rebuild.hpp"
#include "runtime/core/state/standing.hpp"
#include "runtime/core/state/verified.hpp"
#include "runtime/machine/process/shell_words.hpp"

namespace tgrun::cli {
namespace {

std::string last_words(const StepRecord& step) {
  constexpr std::size_t max_lines = 10;
  constexpr std::size_t max_line_bytes = 400;
  std::string text;
  for (const std::string* stream : {&step.result->output, &step.result->errors}) {
    for (const std::string_view line : split(last_lines(*stream, max_lines), '\n')) {
      text += indented(excerpt(line, max_line_bytes) + '\n', "  | ");
    }
  }
  return text;
}

std::string describe_failed_task(const RunState& state, TaskIndex task) {
  const TaskState& progress = state.tasks[task];
  const std::string& id = state.graph.id(task);
  if (const std::string source(state.spec(task).list_source()); !source.empty() && !progress.is_cancelled) {
    return fmt::format("\n{} failed: {}\n  The list:        {}\n  Make it again:   {}\n", id, progress.cause,
                       command_for("result", source, state.id), command_for("retry", source, state.id));
  }
  // Its cause and advice are about files that the person has just left behind.
  if (state.is_for_branch && !progress.attempts.empty() &&
      began_on_former_base(state, progress.attempts.back())) {
    return fmt::format(
        "\n{} failed before the branch was rebuilt.\n  See why:         {}\n  Try it again:    {}\n", id,
        command_for("show", id, state.id), command_for("retry", id, state.id));
  }
  const bool has_steps = !progress.attempts.empty() && !progress.attempts.back().steps.empty();
  const std::string when =
      progress.attempts.size() > 1 ? fmt::format(" in attempt {}", progress.attempts.size()) : "";
  return fmt::format("\n{} failed{}: {}\n{}  All its output:  {}\n  Try it again:    {}\n", id, when,
                     progress.cause, has_steps ? last_words(*progress.attempts.back().last_word()) : "",
                     command_for("logs", id, state.id), command_for("retry", id, state.id));
}

std::string describe_leftovers(const RunState& state, TaskIndex task) {
  for (const Attempt& attempt : state.tasks[task].attempts | std::views::reverse) {
    for (const StepRecord& step : attempt.steps) {
      if (!step.result->left_behind.empty())
        return fmt::format("\n{} is done, and {}\n", state.graph.id(task), step.result->left_behind);
    }
  }
  return {};
}

std::string describe_unverified_task(const RunState& state, TaskIndex task) {
  const auto breach = breach_of(state, task);
  std::string text =
      fmt::format("\n{} is done, but not verified: {}\n", state.graph.id(task), why_unverified(state, task));
  if (breach && (breach->cannot_start_since_rebuild || breach->is_red_on_base))
    return text + last_words(*breach->check) + how_to_mend_the_base(state);
  // While its mend is still to come, or the cause is elsewhere, the check is not the thing to change.
  if (const auto breaker = breach ? state.graph.find(breach->by) : std::nullopt;
      breach && (breach->is_red_where_it_passed || (breaker && state.is_open(*breaker))))
    return text + last_words(*breach->check);
  if (breach)
    return text + last_words(*breach->check) +
           "  If that check is meant to hold only at its own task, give it `lasting: false`.\n";
  if (doubt_on(state, task).empty()) return text;
  if (!doubt_from_old_tests(state, task).empty())
    text += fmt::format("  Read the failure before you take any of the work: {}\n",
                        command_for("logs", state.graph.id(task), state.id));
  return text + "  If the task is meant to change that, name the files under `may_change`, and then: " +
         command_for("resume", {}, state.id) + '\n';
}

std::string describe_need(const RunState& state, Overview::Need need) {
  using enum Overview::Need::Kind;
  const std::string& id = state.graph.id(need.task);
  switch (need.kind) {
    case question: return describe_question(state, need.task);
    case approval:
    case call: return fmt::format("\n{} waits for: {}\n", id, command_for("approve", id, state.id));
    case failure: return describe_failed_task(state, need.task);
    case unverified: return describe_unverified_task(state, need.task);
  }
  std::unreachable();
}

/// An item that is set aside with its whole fan-out, or by a later list.
bool goes_without_saying(const RunState& state, TaskIndex task) {
  const auto& item = state.spec(task).options->item;
  const auto fan_out = fan_out_of(state, task);
  return item && fan_out && (item->is_unlisted || state.tasks[*fan_out].cause == item->of);
}

/// A list of what is left to do may have lost them without anybody's wish.
std::string describe_unlisted_failures(const RunState& state, TaskIndex fan_out) {
  const auto has_failed = [](const Attempt& attempt) { return attempt.status == Attempt::Status::failed; };
  std::vector<std::string> ids;
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.spec(task).is_unlisted() && fan_out_of(state, task) == fan_out && state.is_set_aside(task) &&
        std::ranges::any_of(state.tasks[task].attempts, has_failed))
      ids.push_back(state.graph.id(task));
  }
  if (ids.empty()) return {};
  return fmt::format("  Failed, and left out since the list now lacks them: {}\n  To do one after all: {}\n",
                     list_paths(ids), command_for("retry", ids.front(), state.id));
}

/// Of a fan-out's items, the first few stand for the rest.
std::string describe_needs(const RunState& state) {
  constexpr std::size_t most_items = 3;
  std::string text;
  std::map<TaskIndex, std::size_t> counts;
  for (const Overview::Need need : overview_of(state).needs) {
    const auto fan_out = fan_out_of(state, need.task);
    if (!fan_out || ++counts[*fan_out] <= most_items) text += describe_need(state, need);
  }
  for (const TaskIndex task : state.graph.tasks()) {
    if (!state.spec(task).is_fan_out() || !has_list(state, task) ||
        state.graph.status(task) == TaskStatus::failed)
      continue;
    const std::string& id = state.graph.id(task);
    text += fmt::format("\n{}: {}\n", id, note_on(state, task));
    text += describe_unlisted_failures(state, task);
    if (counts[task] > most_items)
      text += fmt::format("  {} more need you. All its items: {}\n", counts[task] - most_items,
                          command_for("show", id, state.id));
  }
  return text;
}

}  // namespace

std::string describe_question(const RunState& state, TaskIndex task) {
  const std::string& id = state.graph.id(task);
  return fmt::format("\n{} asks:\n{}  Answer it: {}\n", id,
                     indented(state.tasks[task].open_question(), "  | "), command_to_answer(id, state.id));
}

std::string run_outcome(const RunState& state) {
  std::string text;
  if (const auto finder = state.graph.find(state.branch.red_base)) {
    const StepRecord& step = state.tasks[*finder].attempts.back().steps.back();
    text = fmt::format("\nStopped: {}\n{}  Mend it and {}{}.\n", state.cause, last_words(step),
                       state.work_has_started ? "rebase again" : "try again",
                       has_failed_in_setup(*step.result) ? "" : ", or pass --allow-red-base");
    if (!state.work_has_started && state.origin.plan_file.empty() && state.graph.find("goal"))
      text += "  For another --gate or --setup, give `tgrun do` the goal again.\n";
    if (!state.work_has_started && has_failed_in_service(*step.result))
      text += "  If a task is to write that server, start it in the task's check, and not as a service.\n";
  }
  text += describe_needs(state);
  for (const TaskIndex task : state.graph.tasks()) {
    const std::string& id = state.graph.id(task);
    if (state.graph.status(task) == TaskStatus::done) text += describe_leftovers(state, task);
    if (state.is_set_aside(task) && state.tasks[task].cause == id && !goes_without_saying(state, task))
      text += fmt::format("\n{} stays {}, with what depends on it, until: {}\n", id,
                          state.is_dropped(task) ? "dropped" : "skipped", command_for("retry", id, state.id));
  }
  for (const std::string& check : state.flaky_checks)
    text += fmt::format("\nNote that {}.\n", describe_flaky({.run = check}));
  const bool has_left_items = std::ranges::any_of(state.graph.tasks(), [&](TaskIndex task) {
    return state.spec(task).options->item && state.graph.status(task) == TaskStatus::pending;
  });
  if (!state.cause.empty() &&
      (state.status == RunStatus::interrupted || (has_left_items && state.branch.red_base.empty())))
    text += fmt::format("\nStopped: {}\n", state.cause);
  text += fmt::format(
      "\n{}; took {}\n", run_headline(state),
      format_duration(state.periods.empty() ? Duration() : state.periods.back().to - state.started));
  return text;
}

std::string how_to_mend_the_base(const RunState& state) {
  return fmt::format("  Commit a mend on your branch, and then: {}\n", command_for("rebase", {}, state.id));
}

int exit_status_of(const RunState& state) {
  if (state.status == RunStatus::cancelled) return exit_status::signal_base + state.signal.value_or(SIGTERM);
  // A drop or a rebase has done what was asked, whatever the tasks that it did not touch have come to.
  if (state.is_for_branch && is_branch_settled(state)) return exit_status::ok;
  if (state.status == RunStatus::interrupted) return exit_status::cannot_go_on;
  return state.status == RunStatus::done ? exit_status::ok : exit_status::not_done;
}

}  // namespace tgrun::cli
