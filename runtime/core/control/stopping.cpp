#include "runtime/core/control/stopping.hpp"

#include <algorithm>

#include "messages/invariant.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/next_step.hpp"

namespace tgrun::control {
namespace {

RunEnded natural_ending(const State& state) {
  const RunState& run = state.run();
  std::string shortfall = state.scheduler.shortfall();
  if (shortfall.empty() && run.is_for_submissions && run.graph.progress().unended() > 0)
    shortfall = "only the submitted work was checked, and other tasks are still to be run";
  const auto is_left = [&](TaskIndex task) {
    return run.graph.status(task) == TaskStatus::pending && !run.tasks[task].has_ever_landed();
  };
  if (shortfall.empty() && run.is_for_branch && std::ranges::any_of(run.graph.tasks(), is_left))
    shortfall = "only the branch was made again, and other tasks are still to be run";
  if (!shortfall.empty()) return {RunStatus::interrupted, shortfall};
  const RunStatus status = final_status(run);
  if (std::string held = state.scheduler.first_items().describe_stop(run); !held.empty())
    return {status, std::move(held)};
  const RunEnded closing = closing_verdict(run);
  return {status, status == closing.status ? closing.cause : ""};
}

}  // namespace

void stop(State& state, RunEnded ending) {
  if (state.is_stopping()) return;
  state.ending = std::move(ending);
  if (!state.active.empty()) state.emit(StopTasks{});
}

void halt(State& state, Error error) {
  stop(state, {RunStatus::interrupted, repair_utf8(error.message)});
  if (!state.error) state.error = std::move(error);
}

bool accepted(State& state, const Result<>& recorded) {
  if (!recorded) halt(state, cannot_go_on("internal error: " + recorded.error().message).error());
  return recorded.has_value();
}

void wind_up(State& state) {
  TGRUN_ASSERT(state.active.empty() && state.steerings.empty());
  switch (state.log) {
    case LogPhase::open:
      stop(state, natural_ending(state));
      accepted(state, state.recorder.record(Event{*state.ending}));
      state.log = LogPhase::closing;
      state.emit(EndLog{state.recorder.take_unwritten()});
      break;
    case LogPhase::closing: break;
    case LogPhase::closed:
    case LogPhase::failed: state.emit(Finish{state.error, state.log == LogPhase::closed}); break;
  }
}

}  // namespace tgrun::control
