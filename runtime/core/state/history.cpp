#include "runtime/core/state/history.hpp"

#include <set>
#include <span>

#include <fmt/format.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/conflict.hpp"
#include "runtime/core/state/failure_text.hpp"

namespace tgrun {
namespace {

std::span<const Attempt> ended_attempts(const TaskState& task) {
  return std::span(task.attempts).first(task.attempts.size() - (task.open_attempt() == nullptr ? 0 : 1));
}

bool changed_nothing(const Attempt& attempt) {
  const StepRecord* start = attempt.last(Role::checkpoint);
  const StepRecord* executor = attempt.last(Role::executor);
  return start != nullptr && executor != nullptr && start->result->commit == start->commit &&
         executor->result->tree == start->result->tree;
}

/// Its work was dropped, and is then to be done again.
const Attempt* discarded_off_branch(const TaskState& task) {
  const auto ended = ended_attempts(task);
  const bool is_so = !ended.empty() && ended.back().status == Attempt::Status::discarded &&
                     ended.back().landed().empty() && !ended.back().details->moved_work.empty();
  return is_so ? &ended.back() : nullptr;
}

/// A task that has to fit its work to the rest would otherwise be tempted to bring those back.
void add_drops(const RunState& state, TaskIndex task, History& history) {
  if (state.branch.former_tips.empty() || !state.tasks[task].keeps_dependants()) return;
  for (const TaskIndex other : state.graph.tasks()) {
    const TaskState& dropped = state.tasks[other];
    if (!dropped.is_dropped || !dropped.has_ever_landed()) continue;
    const StepRecord* executor = dropped.attempts.back().last(Role::executor);
    const std::string files = executor == nullptr ? "" : list_paths(executor->result->changed);
    history.decisions.push_back(
        {.text = fmt::format("I have dropped the task {}{}{}, and those that depend on it. Do without that "
                             "work, and bring none of it back.",
                             state.graph.id(other), files.empty() ? "" : ", which had changed ", files)});
  }
}

EarlierChanges earlier_changes(const RunState& state, TaskIndex task) {
  using enum EarlierChanges;
  const auto ended = ended_attempts(state.tasks[task]);
  if (std::ranges::none_of(ended, &Attempt::has_begun_work) ||
      state.plan->role_of(state.spec(task)).can.read_only())
    return none;
  const Attempt* last = attempt_to_build_on(state.tasks[task]);
  if (!state.has_branch()) {
    const bool was_restored =
        last != nullptr && !state.saved.empty() && state.saved.back().seq > last->started_seq;
    return last == nullptr || was_restored ? uncertain : in_place;
  }
  if (state.tasks[task].is_mending()) return landed;
  if ((last != nullptr && !changed_nothing(*last)) || discarded_off_branch(state.tasks[task]) != nullptr)
    return in_place;
  if (std::ranges::any_of(ended, [](const Attempt& any) { return !any.landed().empty(); })) return uncertain;
  return last == nullptr ? gone : none;
}

std::optional<Redo> redo_of(const TaskState& task) {
  for (const Attempt& attempt : std::views::reverse(task.attempts)) {
    const StepRecord* executor = attempt.last(Role::executor);
    if (attempt.status == Attempt::Status::discarded && executor != nullptr)
      return Redo{attempt.details->why_discarded,
                  executor->result->succeeded() ? executor->result->output : ""};
  }
  return std::nullopt;
}

void add_landed_work(const RunState& state, TaskIndex task, History& history) {
  std::set<std::string> files;
  for (const Attempt& attempt : ended_attempts(state.tasks[task])) {
    if (attempt.landed().empty()) continue;
    history.landed_commits.push_back(attempt.landed());
    const auto& changed = attempt.last(Role::executor)->result->changed;
    files.insert(changed.begin(), changed.end());
  }
  history.landed_files.assign(files.begin(), files.end());
}

void add_question(const Attempt& asked, History& history) {
  if (std::ranges::count(history.decisions, asked.question(), &Decision::subject) == 0)
    history.unanswered_question = asked.question();
  if (const std::string& fault = asked.last(Role::executor)->result->failure; !fault.empty())
    history.failure = fmt::format("Attempt {} stopped to ask, and {}\n", asked.number, fault);
}

}  // namespace

const Attempt* attempt_to_build_on(const TaskState& task) {
  const auto ended = ended_attempts(task);
  if (ended.empty()) return nullptr;
  const Attempt::Status status = ended.back().status;
  return status == Attempt::Status::failed || status == Attempt::Status::asked ? &ended.back() : nullptr;
}

std::string work_to_carry(const TaskState& task) {
  if (task.attempts.back().is_supplied) return *task.supplied;
  if (const Attempt* dropped = discarded_off_branch(task)) return dropped->work_to_land();
  const Attempt* last = attempt_to_build_on(task);
  return last != nullptr && last->landed().empty() ? last->work_to_land() : std::string();
}

History history_of(const RunState& state, TaskIndex task) {
  const TaskState& progress = state.tasks[task];
  History history{.changes = earlier_changes(state, task),
                  .conflicts = describe_conflicts(state, task),
                  .resolution = resolution_of(state, task),
                  .decisions = *progress.decisions,
                  .redo = redo_of(progress)};
  add_landed_work(state, task, history);
  add_drops(state, task, history);
  const Attempt* last = attempt_to_build_on(progress);
  if (last == nullptr) return history;
  if (last->status == Attempt::Status::failed) history.failure = feedback_from(*last);
  if (last->status == Attempt::Status::asked) add_question(*last, history);
  // What an executor that failed has printed is in the failure.
  const StepRecord* executor = last->last(Role::executor);
  if (executor != nullptr && (executor->result->succeeded() || last->status == Attempt::Status::asked))
    history.report = executor->result->output;
  return history;
}

std::string feedback_of(const History& history) {
  std::string text = history.failure;
  if (!history.conflicts.empty()) text += '\n' + history.conflicts;
  for (const Decision& decision : history.decisions) {
    const bool is_the_failure =
        decision.kind == Decision::Kind::rejection && history.failure.ends_with(decision.text + '\n');
    if (!is_the_failure) text += fmt::format("\n{}\n", describe_decision(decision));
  }
  return text;
}

std::string describe_decision(const Decision& decision) {
  const std::string_view who = decision.is_from_model ? "the agent that drives the run" : "the plan's owner";
  switch (decision.kind) {
    case Decision::Kind::answer:
      return fmt::format("The question was: {}\nThe answer from {}: {}", decision.subject, who,
                         decision.text);
    case Decision::Kind::note: return fmt::format("A note from {}: {}", who, decision.text);
    case Decision::Kind::rejection:
      return fmt::format("Why {} rejected earlier work: {}", who, decision.text);
    case Decision::Kind::refused_call:
      return fmt::format("Why {} refused a call of {}: {}", who, decision.subject, decision.text);
  }
  std::unreachable();
}

}  // namespace tgrun
