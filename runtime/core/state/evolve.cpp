#include "runtime/core/state/evolve.hpp"

#include <map>

#include <fmt/format.h>

#include "runtime/core/graph/reach.hpp"
#include "runtime/core/state/batch.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/next_step.hpp"
#include "runtime/core/state/plan_edit.hpp"
#include "runtime/core/state/rebuild.hpp"
#include "runtime/core/state/task_reset.hpp"
#include "runtime/core/state/task_transition.hpp"

namespace tgrun {
namespace {

Result<> require_idle(const RunState& state) {
  if (state.status != RunStatus::running) return {};
  return cannot_go_on("an engine holds the run");
}

Result<> apply(RunState& state, const RunCreated& created, const Event& event) {
  state.id = created.run;
  state.origin = created.origin;
  state.created = state.started = event.ts;
  return {};
}

Result<> apply(RunState& state, const RunMoved& moved, const Event& /*event*/) {
  TGRUN_TRY(require_idle(state));
  state.origin = moved.origin;
  auto plan = std::make_shared<Plan>(*state.plan);
  plan->workdir = moved.origin.workdir;
  state.plan = std::move(plan);
  return {};
}

void mark_as_older(Rare<std::vector<Decision>>& decisions) {
  if (decisions->empty()) return;
  for (Decision& decision : decisions.edit()) decision.predates_prompt = true;
}

std::string describe_edit(const TaskSpec& before, const TaskSpec& now, bool is_own_edit) {
  if (before.prompt != now.prompt) return "its prompt was edited. It read:\n" + before.prompt;
  return is_own_edit ? "its command, dependencies or settings were edited"
                     : "a task that it depends on was edited and done again, so this one has to fit that "
                       "one's new work";
}

/// A fan-out that has another source than before has yet to take its list.
void note_fan_outs(RunState& state, const Plan& plan) {
  const auto before = std::exchange(state.listed_at, {});
  for (const TaskSpec& task : plan.tasks) {
    if (task.list_source().empty()) continue;
    const auto known = state.graph.find(task.id);
    const bool is_same = known && state.spec(*known).list_source() == task.list_source();
    state.listed_at[task.id] = is_same ? before.at(task.id) : 0;
  }
}

Result<> adopt(RunState& state, const std::shared_ptr<const Plan>& plan) {
  PlanEdit edit = TGRUN_TRY(PlanEdit::between(state, *plan));

  note_fan_outs(state, *plan);
  PerTask<TaskState> tasks(edit.graph.size());
  std::map<TaskIndex, std::string> redone;
  for (const TaskIndex old : state.graph.tasks()) {
    if (const auto kept = edit.graph.find(state.graph.id(old))) {
      tasks[*kept] = std::move(state.tasks[old]);
      edit.graph.set_status(*kept, state.graph.status(old));
      if (plan->tasks[*kept].prompt != state.spec(old).prompt) mark_as_older(tasks[*kept].decisions);
      if (edit.effects[*kept] == PlanEdit::Effect::redo)
        redone[*kept] = describe_edit(state.spec(old), plan->tasks[*kept],
                                      tasks[*kept].contract.work != edit.contracts[*kept].work);
    } else {
      state.spent_on_removed_tasks.add(state.tasks[old].attempts);
    }
  }
  if (plan->budget_usd != state.plan->budget_usd) state.callers_budget_usd.reset();
  state.plan = plan;
  state.graph = std::move(edit.graph);
  state.tasks = std::move(tasks);
  for (const TaskIndex task : state.graph.tasks()) {
    // To mend the check that a task has asked about is an answer too.
    if (state.tasks[task].contract.checks != edit.contracts[task].checks) drop_question(state, task);
    state.tasks[task].contract = edit.contracts[task];
    if (edit.effects[task] == PlanEdit::Effect::redo) discard_work(state, task, std::move(redone.at(task)));
    if (edit.effects[task] == PlanEdit::Effect::regate) discard_proof(state, task);
  }
  return {};
}

Result<> apply(RunState& state, const PlanSet& set, const Event& /*event*/) {
  TGRUN_TRY(require_idle(state));
  if (state.work_has_started && set.plan->isolation != state.plan->isolation)
    return cannot_go_on("the isolation has changed");
  TGRUN_TRY(adopt(state, set.plan));
  note_removal(state, set.dropped);
  return {};
}

Result<> apply(RunState& state, const RebaseAsked& asked, const Event& /*event*/) {
  TGRUN_TRY(require_idle(state));
  if (!state.has_branch() || asked.base.commit.empty()) return cannot_go_on("there is no branch to move");
  state.branch.next_base = asked.base;
  state.branch.is_rebuild_due = true;
  return {};
}

Result<> apply(RunState& state, const BranchRebuilt& rebuilt, const Event& event) {
  return take_rebuilt_branch(state, rebuilt, event);
}

Result<> apply(RunState& state, const TaskEdited& edited, const Event& event) {
  const TaskIndex task = TGRUN_TRY(state.find_task(event.task));
  const TaskStatus status = state.graph.status(task);
  if ((is_active(status) && !state.waits_for_answer(task)) || status == TaskStatus::done)
    return cannot_go_on(fmt::format("it is {}", name_of(status)));
  auto plan = std::make_shared<Plan>(*state.plan);
  edited.edit.apply_to(plan->tasks[task]);
  return adopt(state, plan);
}

Result<> apply(RunState& state, const PlanningCounted& planning, const Event& /*event*/) {
  if (state.planning) return cannot_go_on("it is counted already");
  state.planning = planning;
  state.billed_usd += planning.usage.value_or(Usage()).billed_usd();
  return {};
}

Result<> apply(RunState& state, const RunSummarized& summarized, const Event& /*event*/) {
  if (std::ranges::any_of(state.graph.tasks(), [&](TaskIndex task) { return state.is_open(task); }))
    return cannot_go_on("a task is open");
  state.summary = summarized.summary;
  return {};
}

/// For a plan that has the run's tasks at their places, and more after them.
Result<> grow(RunState& state, std::shared_ptr<const Plan> plan) {
  PlanEdit edit = TGRUN_TRY(PlanEdit::between(state, *plan));
  note_fan_outs(state, *plan);
  const std::size_t known = state.tasks.size();
  state.tasks.resize(edit.graph.size());
  const auto order = edit.graph.order();
  for (const TaskIndex task : *order) {
    if (std::to_underlying(task) < known) {
      edit.graph.set_status(task, state.graph.status(task));
      continue;
    }
    state.tasks[task].contract = edit.contracts[task];
    state.tasks[task].is_left_out =
        state.status == RunStatus::running &&
        std::ranges::any_of(edit.graph.dependencies(task), [&](TaskIndex other) {
          return state.tasks[other].is_left_out && edit.graph.status(other) != TaskStatus::done;
        });
    if (state.tasks[task].is_left_out) edit.graph.set_status(task, TaskStatus::skipped);
  }
  state.plan = std::move(plan);
  state.graph = std::move(edit.graph);
  return {};
}

Result<> apply(RunState& state, const TasksAdded& added, const Event& /*event*/) {
  auto plan = std::make_shared<Plan>(*state.plan);
  plan->extend(*added.addition);
  TGRUN_TRY(grow(state, std::move(plan)));
  state.has_sandbox |= added.has_sandbox;
  return {};
}

Result<> apply(RunState& state, const ItemsListed& listed, const Event& event) {
  const TaskIndex fan_out = TGRUN_TRY(state.find_task(event.task));
  if (state.status != RunStatus::running || !is_list_due(state, fan_out))
    return cannot_go_on("no list is due");
  const auto before = state.plan;
  TGRUN_TRY(grow(state, std::make_shared<Plan>(TGRUN_TRY(plan_with_list(state, fan_out, listed.items)))));
  state.listed_at[event.task] = event.seq;
  for (const TaskIndex task : before->tasks.indices()) {
    const auto& item = state.spec(task).options->item;
    if (!item || item == before->tasks[task].options->item) continue;
    forget_unfinished_checks(state, task);
    reset_counts(state.tasks[task]);
    state.tasks[task].wait = {};
    const bool is_set_aside = item->is_unlisted || state.tasks[task].is_dropped;
    state.tasks[task].cause = is_set_aside ? state.graph.id(task) : "";
    state.graph.set_status(task, is_set_aside ? TaskStatus::skipped : TaskStatus::pending);
  }
  return {};
}

Result<> apply(RunState& state, const RunPaused& /*paused*/, const Event& /*event*/) {
  if (std::exchange(state.is_paused, true)) return cannot_go_on("it is paused already");
  return {};
}

Result<> apply(RunState& state, const PauseLifted& /*lifted*/, const Event& /*event*/) {
  if (!std::exchange(state.is_paused, false)) return cannot_go_on("it is not paused");
  return {};
}

Result<> apply(RunState& state, const BatchOpened& /*opened*/, const Event& /*event*/) {
  const auto is_busy = [&](TaskIndex task) {
    return state.branch.is_in_line(state.graph.id(task)) && state.tasks[task].running_step() != nullptr;
  };
  if (state.rules == 1 || state.branch.batch || state.branch.line.empty() ||
      std::ranges::any_of(members_and_neighbours(state), is_busy))
    return cannot_go_on("no line waits for it");
  open_batch(state);
  return {};
}

Result<> apply(RunState& state, const BaseSet& base, const Event& /*event*/) {
  TGRUN_TRY(require_idle(state));
  if (state.work_has_started) return cannot_go_on("work has started on the base before it");
  state.branch.base = base;
  const auto checks_base = [](const StepRecord& step) { return step.role == Role::base_check; };
  for (const TaskIndex task : state.graph.tasks()) {
    const Attempt* attempt = state.tasks[task].current();
    // One that has only checked the old base goes on, so that the first executor is that of attempt 1.
    if (attempt != nullptr && (state.rules < 4 || !std::ranges::all_of(attempt->steps, checks_base)))
      discard_work(state, task, "the base has changed");
    state.tasks[task].seen_red = {};
  }
  return {};
}

Result<> apply(RunState& state, const RunStarted& started, const Event& event) {
  TGRUN_TRY(require_idle(state));
  if (started.rules > proof_rules)
    return cannot_go_on("its rules of proof are newer than this tgrun's; upgrade tgrun");
  std::vector<TaskIndex> named;
  named.reserve(started.only.size());
  for (const std::string& id : started.only) named.push_back(TGRUN_TRY(state.find_task(id)));
  const auto selected = with_ancestors(state.graph, named);
  for (const TaskIndex task : state.graph.tasks()) {
    const bool is_left_out = state.tasks[task].is_left_out = !named.empty() && !selected[task];
    if (!state.is_open(task)) continue;
    const bool asks = !state.tasks[task].open_question().empty();
    const TaskStatus if_selected = asks ? TaskStatus::waiting : TaskStatus::pending;
    state.graph.set_status(task, is_left_out ? TaskStatus::skipped : if_selected);
  }
  state.status = RunStatus::running;
  state.cause.clear();
  state.signal.reset();
  state.only = started.only;
  state.has_sandbox = started.has_sandbox;
  state.venue = started.on.value_or(state.venue);
  state.is_for_submissions = started.is_for_submissions;
  state.is_for_branch = started.is_for_branch;
  if (started.budget_usd) state.callers_budget_usd = started.budget_usd;
  state.default_budget_usd = started.default_budget_usd;
  state.unpriced = started.unpriced;
  state.waits.clear();
  state.rules = started.rules.value_or(1);
  state.branch.allow_red_base = started.allow_red_base;
  state.branch.base_checks_passed = 0;
  state.branch.red_base.clear();
  note_run_start(state);
  // What the closing gate has found red still holds if the run then stops at its base.
  if (state.rules < 4 || state.base_is_cleared()) state.closing.searches.clear();
  state.started = event.ts;
  state.periods.push_back({event.ts, event.ts});
  return {};
}

Result<> apply(RunState& state, const RunEnded& ended, const Event& event) {
  if (state.status != RunStatus::running) return cannot_go_on("no engine holds the run");
  if (ended.status == RunStatus::running) return cannot_go_on("a run cannot end as running");
  const Progress& progress = state.graph.progress();
  if (ended.status == RunStatus::done &&
      progress.of(TaskStatus::done) + progress.of(TaskStatus::skipped) < progress.total) {
    return cannot_go_on("not all tasks are done");
  }
  if (ended.status == RunStatus::done && closing_verdict(state).status != RunStatus::done)
    return cannot_go_on(closing_verdict(state).cause);
  if (!ended.is_late) state.periods.back().to = event.ts;
  for (const TaskIndex task : state.graph.tasks()) interrupt(state, task, state.periods.back().to);
  // With nothing left to hold back, a pause would only catch the next retry unawares.
  state.is_paused &= ended.status != RunStatus::done;
  state.signal = ended.signal;
  state.status = ended.status;
  state.cause = ended.cause;
  return {};
}

Result<> apply(RunState& state, const WorkspaceRestored& restored, const Event& event) {
  TGRUN_TRY(require_idle(state));
  state.saved.push_back({restored.saved, event.seq});
  state.closing.note_change(event.seq);
  return {};
}

template <class Body>
  requires(!ChangesTheRun<Body>)
Result<> apply(RunState& /*state*/, const Body& /*body*/, const Event& /*event*/) {
  return cannot_go_on("it names no task");
}

Result<> dispatch(RunState& state, const Event& event) {
  if (event.seq != state.seq + 1) {
    return cannot_go_on(fmt::format("its seq is {} where {} is next", event.seq, state.seq + 1));
  }
  if ((event.as<RunCreated>() != nullptr) != (event.seq == 1)) {
    return cannot_go_on("a log starts with its one run_created");
  }
  if (!event.task.empty() && event.as<TaskEdited>() == nullptr && event.as<ItemsListed>() == nullptr)
    return evolve_task(state, TGRUN_TRY(state.find_task(event.task)), event);
  return std::visit([&](const auto& body) { return tgrun::apply(state, body, event); }, event.body);
}

}  // namespace

Result<> evolve(RunState& state, const Event& event) {
  if (const auto applied = dispatch(state, event); !applied) {
    const std::string subject = event.task.empty() ? "" : fmt::format(" of task \"{}\"", event.task);
    return cannot_go_on(fmt::format("illegal {}{}: {}", event.type(), subject, applied.error().message));
  }
  state.seq = event.seq;
  state.updated = event.ts;
  if (state.status == RunStatus::running) state.periods.back().to = event.ts;
  // A run that has had work reopened since it ended is no longer done.
  if (state.status == RunStatus::done &&
      (state.graph.progress().of(TaskStatus::pending) > 0 || state.branch.is_rebuild_due)) {
    state.status = RunStatus::interrupted;
  }
  if (state.status == RunStatus::failed && event.as<TaskSkipped>() != nullptr)
    state.status = final_status(state);
  if (state.status == RunStatus::waiting) {
    const Progress& progress = state.graph.progress();
    const bool can_go_on = progress.of(TaskStatus::waiting) == 0 && progress.of(TaskStatus::pending) > 0;
    state.status = can_go_on ? RunStatus::interrupted : final_status(state);
  }
  if (state.status == RunStatus::done) state.cause.clear();
  if (state.graph.progress().unended() > 0) state.summary.clear();
  return {};
}

}  // namespace tgrun
