#include "runtime/core/control/steering.hpp"

#include "runtime/core/control/steps.hpp"
#include "runtime/core/control/stopping.hpp"
#include "runtime/core/control/tasks.hpp"
#include "runtime/core/state/steer.hpp"

namespace tgrun::control {
namespace {

std::vector<TaskIndex> active_tasks(const State& state) {
  const auto tasks = std::views::keys(state.active);
  return {tasks.begin(), tasks.end()};
}

SteeringRequest pop_steering(State& state) {
  SteeringRequest request = std::move(state.steerings.front());
  state.steerings.pop_front();
  state.recalled.reset();
  return request;
}

bool stop_recalled_tasks(State& state) {
  for (const TaskIndex task : active_tasks(state)) {
    if (!is_recalled(state, task)) continue;
    state.active.at(task).ordered.empty() ? advance(state, task) : cut_short(state, task);
  }
  return std::ranges::none_of(*state.recalled, [&](TaskIndex task) {
    return state.active.contains(task) || is_being_landed(state.run(), task);
  });
}

/// It may be refused after all, since its task may have ended meanwhile.
void record_and_answer(State& state, const SteeringRequest& request) {
  const std::uint64_t seq_before = state.run().seq;
  if (const auto allowed = check_steering(state.run(), request.steering); !allowed) {
    state.emit(AnswerSteering{request.ticket, std::unexpected(allowed.error())});
  } else if (!accepted(state, record_steering(state.recorder, request.steering, request.has_sandbox))) {
    state.emit(AnswerSteering{request.ticket, std::nullopt});
  } else if (state.run().seq == seq_before) {
    state.emit(AnswerSteering{request.ticket, Result<>()});
  } else {
    state.awaiting_sync.push_back({state.run().seq, AnswerSteering{request.ticket, Result<>()}});
  }
}

}  // namespace

void take(State& state, SteeringRequest request) {
  const Steering& steering = request.steering;
  if (steering.verb == Steering::Verb::cancel && steering.task.empty() && state.log == LogPhase::open) {
    stop(state, {RunStatus::cancelled});
    state.emit(AnswerSteering{request.ticket, Result<>()});
  } else {
    state.steerings.push_back(std::move(request));
  }
}

bool follow_steerings(State& state) {
  while (!state.steerings.empty()) {
    if (state.is_stopping()) {
      state.emit(AnswerSteering{pop_steering(state).ticket, std::nullopt});
    } else if (state.is_rebuilding) {
      return false;
    } else if (state.recalled) {
      if (!stop_recalled_tasks(state)) return false;
      record_and_answer(state, pop_steering(state));
      state.steered_at = state.recorder.now();
      state.scheduler.start_over(state.run(), active_tasks(state));
      for (const TaskIndex task : active_tasks(state)) advance(state, task);  // Any that a pause has held.
    } else if (const auto tasks = check_steering(state.run(), state.steerings.front().steering)) {
      state.recalled.emplace(tasks->begin(), tasks->end());
      // What it changes may be what the closing gate is about to prove.
      for (const auto& [task, active] : state.active) {
        if (active.grant.closes) state.recalled->insert(task);
      }
    } else {
      state.emit(AnswerSteering{pop_steering(state).ticket, std::unexpected(tasks.error())});
    }
  }
  return true;
}

}  // namespace tgrun::control
