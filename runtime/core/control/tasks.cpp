#include "runtime/core/control/tasks.hpp"

#include "messages/invariant.hpp"
#include "runtime/core/control/lists.hpp"
#include "runtime/core/control/stopping.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/next_step.hpp"
#include "runtime/core/state/order_for.hpp"
#include "runtime/core/state/steer.hpp"

namespace tgrun::control {
namespace {

bool starts_work(const Event& event) {
  const auto* step = event.as<StepStarted>();
  return event.as<AttemptStarted>() != nullptr || (step != nullptr && step->role != Role::land);
}

/// A task that has not ended comes back through the scheduler, with what it needs next.
void retire(State& state, TaskIndex task) {
  state.scheduler.release(state.run(), state.active.extract(task).mapped().grant);
  state.emit(RetireTask{task});
}

void hold_order(State& state, const Scheduler::Grant& grant, const StepRecord& step) {
  auto& queue = step.worker.empty() && step.role != Role::land ? state.awaiting_write : state.awaiting_sync;
  queue.push_back({state.run().seq, OrderStep{grant.task, order_for(state.run(), grant.task, grant.slot)}});
}

/// A reviewer that has no room now is asked when the others have answered.
void start_other_reviews(State& state, Scheduler::Grant& grant) {
  while (auto start = next_review(state.run(), grant.task, state.recorder.now())) {
    if (!state.scheduler.widen(state.run(), grant, start->as<StepStarted>()->worker, state.recorder.now()) ||
        !accepted(state, state.recorder.record(std::move(*start))))
      return;
    hold_order(state, grant, *state.step_of(grant.task));
  }
}

bool open_batch_if_due(State& state) {
  return state.scheduler.is_batch_due(state.run()) &&
         accepted(state, state.recorder.record(Event{BatchOpened{}}));
}

/// False once the task runs a step, waits or has ended.
bool move_on(State& state, TaskIndex task) {
  const RunState& run = state.run();
  Scheduler::Grant& grant = state.active.at(task).grant;
  if (is_recalled(state, task) || !state.scheduler.renew(run, grant, state.recorder.now())) {
    retire(state, task);
    return false;
  }
  auto events = next_events(run, task, state.recorder.now());
  // A paused task keeps its grant, since a gate or a landing may be part of the way.
  if (run.is_paused && starts_work(events.back())) {
    state.scheduler.suspend(task);
    return false;
  }
  if (!accepted(state, state.recorder.record(std::move(events)))) return false;
  if (const StepRecord* step = state.step_of(task)) {
    hold_order(state, grant, *step);
    start_other_reviews(state, grant);
    return false;
  }
  if (!has_ended(run.graph.status(task))) return true;
  retire(state, task);
  if (state.fails_fast && run.graph.status(task) == TaskStatus::failed)
    stop(state, {RunStatus::failed, "stopped at the first failure"});
  return false;
}

}  // namespace

void start_tasks(State& state) {
  // An approved task is done the moment that it starts, and may bring a list.
  while (keep_lists_current(state) && !state.is_stopping() && !state.run().is_paused) {
    open_batch_if_due(state);  // Before any new work takes the workers.
    const auto grant = state.scheduler.grant(state.run(), state.recorder.now());
    if (!accepted(state, state.recorder.record(state.scheduler.take_waits()))) return;
    if (!grant && !open_batch_if_due(state)) return;
    if (!grant) continue;
    TGRUN_ASSERT(!state.active.contains(grant->task));
    state.active[grant->task] = {*grant};
    state.emit(SpawnTask{grant->task});
    advance(state, grant->task);
  }
}

void close_run(State& state) {
  const RunState& run = state.run();
  const auto is_idle = [&] {
    return state.active.empty() && !state.is_stopping() && !run.is_paused && !state.is_reading_list &&
           !state.scheduler.was_refused();
  };
  if (!run.closing.is_due || !is_idle()) return;
  if (state.scheduler.begin_closing(run)) start_tasks(state);
  if (!is_idle() || !next_send_back(run)) return;
  while (auto event = next_send_back(run)) {
    if (!accepted(state, state.recorder.record(std::move(*event)))) return;
  }
  state.scheduler.start_over(run, {});
  start_tasks(state);
}

void advance(State& state, TaskIndex task) {
  const RunState& run = state.run();
  if (state.step_of(task) != nullptr) return;
  if (!run.branch.red_base.empty()) stop(state, {RunStatus::failed, describe_red_base(run)});
  if (state.is_stopping()) {
    // Its work is on the branch, so the run must not end with the task undone.
    if (has_just_landed(run, task))
      accepted(state, state.recorder.record(next_events(run, task, state.recorder.now())));
    return;
  }
  bool goes_on = is_recalled(state, task) || state.scheduler.resume(task);
  while (goes_on) goes_on = move_on(state, task);
}

void resume_tasks(State& state) {
  for (const TaskIndex task : std::set(state.scheduler.suspended())) {
    if (state.is_stopping()) return;
    const auto& call = state.run().tasks[task].call;
    if (state.step_of(task) == nullptr) {
      if (!state.run().is_paused) advance(state, task);
    } else if (call->decided && call->decided_seq <= state.synced && state.scheduler.resume(task)) {
      state.emit(PassOnDecision{task, *call->decided});
    }
  }
}

bool is_recalled(const State& state, TaskIndex task) {
  return state.recalled && state.recalled->contains(task) && !is_past_recall(state.run(), task);
}

}  // namespace tgrun::control
