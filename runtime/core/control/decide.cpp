#include "runtime/core/control/decide.hpp"

#include "runtime/core/control/lists.hpp"
#include "runtime/core/control/steering.hpp"
#include "runtime/core/control/steps.hpp"
#include "runtime/core/control/stopping.hpp"
#include "runtime/core/control/tasks.hpp"
#include "runtime/core/state/next_step.hpp"
#include "runtime/core/state/rebuild.hpp"

namespace tgrun::control {
namespace {

void release(State& state, std::deque<HeldCommand>& held, std::uint64_t seq) {
  while (!held.empty() && held.front().seq <= seq) {
    Command command = std::move(held.front().command);
    held.pop_front();
    auto* order = std::get_if<OrderStep>(&command);
    order == nullptr ? state.emit(std::move(command)) : send_order(state, std::move(*order));
  }
}

// Begin and WorkerFreed only give the occasion to start tasks.
void take(State& /*state*/, Begin /*begin*/) {}
void take(State& /*state*/, WorkerFreed /*freed*/) {}

void take(State& state, WakeDue /*due*/) {
  state.is_wake_due = false;
}

void take(State& state, CancelRun cancel) {
  stop(state, {.status = RunStatus::cancelled, .signal = cancel.signal});
}

void take(State& state, Written written) {
  release(state, state.awaiting_write, written.seq);
}

void take(State& state, Synced synced) {
  state.synced = synced.seq;
  release(state, state.awaiting_sync, synced.seq);
}

void take(State& state, LogFailed failure) {
  state.log = LogPhase::failed;
  state.is_rebuilding = false;
  halt(state, std::move(failure.error));
}

void take(State& state, LogClosed /*closed*/) {
  state.log = LogPhase::closed;
  release(state, state.awaiting_sync, state.run().seq);
}

void take(State& state, RebuildReport report) {
  if (!std::exchange(state.is_rebuilding, false)) return;
  if (!report.result) {
    halt(state, std::move(report.result.error()));
  } else if (accepted(state, state.recorder.record(Event{std::move(*report.result)}))) {
    state.scheduler.start_over(state.run(), {});
  }
}

/// False while the branch has yet to be made again. Tasks that are at work go on, and no other starts.
bool keep_branch_current(State& state) {
  if (!state.run().branch.is_rebuild_due) return true;
  if (state.active.empty() && !state.is_stopping() && !std::exchange(state.is_rebuilding, true))
    state.emit(rebuild_order(state.run()));
  return false;
}

/// It looks at the clock each second: a timer stands still while the machine sleeps, and cannot be moved
/// earlier.
void wake_by(State& state, Timestamp due) {
  constexpr Duration least{20};
  constexpr Duration most{1000};
  if (std::exchange(state.is_wake_due, true)) return;
  const Duration left = due - state.recorder.now();
  state.emit(WakeAfter{left > Duration() || state.active.empty() ? std::clamp(left, least, most) : most});
}

bool await_provider(State& state) {
  if (state.is_stopping() || state.run().is_paused) return false;
  const auto wake = state.scheduler.next_wake(state.run(), state.recorder.now());
  if (wake) wake_by(state, *wake);
  return wake.has_value();
}

bool awaits_its_owner(const State& state) {
  if (state.is_stopping()) return false;
  if (state.run().is_paused) return final_status(state.run()) != RunStatus::done;
  // A spent budget has to be told now, and a stopped run takes an approval as well.
  return state.scheduler.awaits_person() && state.scheduler.shortfall().empty();
}

/// Approvals come in a row, and each landing would void a closing gate that began after the one before.
bool await_next_approval(State& state) {
  constexpr std::chrono::seconds patience{10};
  const Timestamp due = state.steered_at + patience;
  if (!awaits_its_owner(state) || state.recorder.now() >= due) return false;
  wake_by(state, due);
  return true;
}

void append_events(State& state) {
  auto events = state.recorder.take_unwritten();
  if (events.empty()) return;
  const bool is_awaited =
      !state.awaiting_sync.empty() && state.awaiting_sync.back().seq >= events.front().seq;
  state.emit(Append{std::move(events), is_awaited});
}

}  // namespace

std::vector<Command> decide(State& state, Input input, Timestamp now) {
  state.recorder.stop_clock_at(now);
  std::visit([&](auto& what) { take(state, std::move(what)); }, input);

  const bool has_no_steering = follow_steerings(state);
  resume_tasks(state);
  const bool may_start = has_no_steering && keep_branch_current(state);
  if (may_start) start_tasks(state);
  if (may_start && state.active.empty() && !await_provider(state) && !await_next_approval(state))
    close_run(state);

  const bool awaits_worker = state.scheduler.settle(!state.is_stopping());
  const bool awaits_provider = await_provider(state);
  const bool is_over = state.active.empty() && !state.is_rebuilding && !state.is_reading_list &&
                       !awaits_worker && !awaits_provider && !awaits_its_owner(state);
  is_over ? wind_up(state) : append_events(state);
  return std::exchange(state.commands, {});
}

}  // namespace tgrun::control
