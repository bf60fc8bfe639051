#include "runtime/core/state/caller_input.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/graph/cycles.hpp"
#include "runtime/core/plan/limits.hpp"
#include "runtime/core/state/dependants.hpp"

namespace tgrun {
namespace {

Result<> check_text(std::string_view what, std::string_view text) {
  constexpr std::size_t max_bytes = 100'000;
  if (trim(text).empty()) return bad_input(fmt::format("the {} is empty", what));
  if (text.size() > max_bytes)
    return bad_input(fmt::format("the {} is over the limit of 100,000 bytes", what));
  return {};
}

Result<> check_at_rest(const RunState& state, TaskIndex task) {
  const TaskStatus status = state.graph.status(task);
  if (status == TaskStatus::done)
    return bad_input(fmt::format("task \"{}\" is done already", state.graph.id(task)));
  if (!is_active(status) || state.waits_for_answer(task) || state.status != RunStatus::running) return {};
  return bad_input(fmt::format("task \"{}\" is {}; wait for it, or cancel it first", state.graph.id(task),
                               name_of(status)));
}

/// With no check of its own, a task's words are all that it is held to. So they stay once it has been tried.
bool is_held_to_its_words(const RunState& state, TaskIndex task) {
  return !state.tasks[task].attempts.empty() &&
         std::ranges::all_of(state.spec(task).options->validation, &std::string::empty, &Check::run);
}

bool includes_all(const std::vector<std::string>& items, const std::vector<std::string>& wanted) {
  return std::ranges::all_of(wanted,
                             [&](const std::string& one) { return std::ranges::count(items, one) > 0; });
}

}  // namespace

Result<> check_submission(const RunState& state, TaskIndex task, std::string_view report) {
  const TaskSpec& spec = state.spec(task);
  const auto refuse = [&](std::string_view why) {
    return bad_input(fmt::format("task \"{}\" takes no report: {}", spec.id, why));
  };
  TGRUN_TRY(check_text("report", report));
  TGRUN_TRY(check_at_rest(state, task));
  if (state.has_branch())
    return refuse(
        "in worktree isolation its checks would not see your folder. Leave it to a worker, or use a plan "
        "with `isolation: shared`.");
  if (spec.is_fan_out()) return refuse("its work is that of its items");
  if (!spec.run.empty()) return refuse("its work is a command, which only the engine runs");
  if (!is_verifiable(*state.plan, spec))
    return refuse("it has neither a gate nor a review, so nothing could prove it. Run it.");
  for (const TaskIndex dependency : state.graph.dependencies(task)) {
    if (state.graph.status(dependency) != TaskStatus::done)
      return refuse(fmt::format("its dependency \"{}\" is not done", state.graph.id(dependency)));
  }
  for (const Check& check : state.plan->gate_of(spec)) {
    if (check.must_fail_first && std::ranges::count(*state.tasks[task].seen_red, check.run) == 0)
      return refuse("one of its checks must fail first, and the engine has not seen that before the work");
  }
  return {};
}

Result<> record_submission(Recorder& recorder, const std::string& id, const std::string& report) {
  const RunState& state = recorder.state();
  const TaskIndex task = TGRUN_TRY(state.find_task(id));
  TGRUN_TRY(check_submission(state, task, report));
  if (!state.is_open(task) || !state.tasks[task].open_question().empty())
    TGRUN_TRY(recorder.record(Event{TaskReopened{}, id}));
  if (state.tasks[task].open_attempt() != nullptr)
    TGRUN_TRY(recorder.record(discard_with_dependants(state, {task}, "other work was submitted for " + id)));
  return recorder.record(Event{ReportSubmitted{report}, id});
}

Result<> check_answer(const RunState& state, TaskIndex task, std::string_view answer) {
  TGRUN_TRY(check_text("answer", answer));
  if (!state.tasks[task].open_question().empty()) return {};
  std::vector<std::string_view> asking;
  for (const TaskIndex other : state.graph.tasks()) {
    if (state.waits_for_answer(other)) asking.push_back(state.graph.id(other));
  }
  constexpr std::size_t max_list_bytes = 200;
  const std::string way_out =
      asking.empty() ? "To tell it something, use `tgrun retry --note`."
                     : "These have one: " + headline(fmt::to_string(fmt::join(asking, ", ")), max_list_bytes);
  return bad_input(fmt::format("task \"{}\" has no open question; it is {}. {}", state.graph.id(task),
                               name_of(state.graph.status(task)), way_out));
}

Result<> record_answer(Recorder& recorder, const TaskAnswer& answer, bool is_from_model) {
  const RunState& state = recorder.state();
  const TaskIndex task = TGRUN_TRY(state.find_task(answer.task));
  return recorder.record(Event{QuestionAnswered{answer.text, is_from_model}, answer.task,
                               state.tasks[task].attempts.back().number});
}

Result<> check_edit(const RunState& state, TaskIndex task, const TaskEdit& edit) {
  const TaskSpec& spec = state.spec(task);
  TGRUN_TRY(check_at_rest(state, task));
  if (!spec.is_from_model)
    return bad_input(fmt::format("task \"{}\" is a person's, and only they can change it", spec.id));
  if (!spec.is_added && !state.origin.plan_file.empty())
    return bad_input(fmt::format("task \"{}\" comes from {}. Edit that file, and run it again.", spec.id,
                                 state.origin.plan_file));
  if (spec.is_fan_out() || spec.options->item)
    return bad_input(fmt::format(
        R"(task "{}" is part of a "for_each", which cannot be edited in a run. Retry it with a note, or add another task.)",
        spec.id));
  if (!(spec.run.empty() ? edit.run : edit.prompt).empty())
    return bad_input(fmt::format(R"(task "{}" has a "{}", and has to keep one)", spec.id,
                                 spec.run.empty() ? "prompt" : "run"));
  if (!(edit.run + edit.prompt).empty() && is_held_to_its_words(state, task))
    return bad_input(
        fmt::format("task \"{}\" has been tried and has no gate of its own, so to change its work would "
                    "change what it is held to. Retry it with a note, or add another task.",
                    spec.id));
  if (edit.run.size() > limits::argument_bytes || edit.run.contains('\0'))
    return bad_input("\"run\" is over 130,000 bytes, or holds a NUL character");
  for (const std::string& dependency : edit.more_deps) TGRUN_TRY(state.find_task(dependency));

  Plan edited = *state.plan;
  edit.apply_to(edited.tasks[task]);
  const TaskGraph graph = TGRUN_TRY(TaskGraph::of(edited));
  const auto cycles = find_cycles(graph);
  if (cycles.empty()) return {};
  return bad_input("that would make a dependency cycle: " + describe_cycle(graph, cycles.front()));
}

Result<> check_summary(const RunState& state, std::string_view summary) {
  constexpr std::size_t max_list_bytes = 1000;
  std::vector<std::string_view> open;
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.is_open(task)) open.push_back(state.graph.id(task));
  }
  if (open.empty()) return check_text("summary", summary);
  return bad_input(fmt::format("these tasks are still open: {}. Run them, or cancel them, first.",
                               headline(fmt::to_string(fmt::join(open, ", ")), max_list_bytes)));
}

Result<> check_guards_are_kept(const RunState& state, const Plan& plan) {
  const auto refuse = [&](const std::string& what) {
    return bad_input(fmt::format(
        "run {} has started, so a model cannot change {}. Take that edit back, or start a fresh run.",
        state.id, what));
  };
  const Plan& before = *state.plan;
  if (plan == before) return {};
  // Nothing says who made the edit, and a person's plan may do anything.
  if (std::ranges::any_of(before.tasks,
                          [](const TaskSpec& task) { return !task.is_from_model && !task.is_added; }))
    return bad_input(
        fmt::format("run {} is a person's, and only they can go on with it under another plan or config. "
                    "Give its id to go on as it was, or start a fresh run.",
                    state.id));
  if (state.given_budget_usd() && plan.budget_usd != before.budget_usd) return refuse("its budget");
  const TaskGraph graph = TGRUN_TRY(TaskGraph::of(plan));
  for (const TaskIndex task : state.graph.tasks()) {
    const TaskSpec& old = state.spec(task);
    const auto kept = graph.find(old.id);
    if (!kept) return refuse(fmt::format("that it has a task \"{}\"", old.id));
    const TaskSpec& spec = plan.tasks[*kept];
    const bool keeps_reviewer = !old.require_review || before.reviewers_of(old, 1).front().empty() ||
                                plan.reviewers_of(spec, 1) == before.reviewers_of(old, 1);
    if (Contract::of(plan, spec).checks != state.tasks[task].contract.checks || !keeps_reviewer)
      return refuse(fmt::format("the checks, the reviewer or the approval of task \"{}\"", old.id));
    if (is_held_to_its_words(state, task) && (spec.prompt != old.prompt || spec.run != old.run))
      return refuse(
          fmt::format("the work of task \"{}\", which has been tried and has no gate of its own", old.id));
    if (!std::ranges::equal(plan.gate_of(spec), before.gate_of(old), {}, &Check::is_lasting,
                            &Check::is_lasting))
      return refuse(fmt::format("which checks of task \"{}\" have to last", old.id));
    if (before.sandbox_of(old).offline && !plan.sandbox_of(spec).offline)
      return refuse(fmt::format("that task \"{}\" has no network", old.id));
    if (!includes_all(spec.deps, old.deps) || !includes_all(plan.protect_of(spec), before.protect_of(old)))
      return refuse(fmt::format("what task \"{}\" waits for or has to leave alone", old.id));
  }
  return {};
}

}  // namespace tgrun
