#include "runtime/core/control/lists.hpp"

#include <ranges>

#include <fmt/format.h>

#include "runtime/core/control/stopping.hpp"
#include "runtime/core/state/dependants.hpp"
#include "runtime/core/state/fan_out.hpp"

namespace tgrun::control {
namespace {

Result<> record_list(Recorder& recorder, const ListReport& report) {
  const RunState& run = recorder.state();
  const TaskIndex fan_out = report.order.fan_out;
  const std::string id = run.graph.id(fan_out);
  const auto items = with_items_under_way(run, fan_out, report.items.value_or(std::vector<std::string>()));
  const auto plan =
      report.items ? plan_with_list(run, fan_out, items) : std::unexpected(report.items.error());
  if (plan) {
    TGRUN_TRY(recorder.record(Event{ItemsListed{items}, id}));
  } else {
    const std::string cause =
        fmt::format("the list of {} is refused: {}", run.spec(fan_out).list_source(), plan.error().message);
    TGRUN_TRY(recorder.record(Event{TaskFailed{cause}, id}));
  }
  // Not before the last list, so that a later stage too loses the item that was set aside.
  if (!next_list_order(run)) TGRUN_TRY(record_releases(recorder, false));
  return record_holds(recorder);
}

}  // namespace

bool keep_lists_current(State& state) {
  if (state.is_reading_list) return false;
  auto order = state.is_stopping() ? std::nullopt : next_list_order(state.run());
  if (!order) return true;
  state.is_reading_list = true;
  state.emit(std::move(*order));
  return false;
}

void take(State& state, const ListReport& report) {
  state.is_reading_list = false;
  if (state.is_stopping() || next_list_order(state.run()) != report.order) return;
  if (!report.items && report.items.error().kind == Error::Kind::cannot_go_on) {
    halt(state, report.items.error());
  } else if (accepted(state, record_list(state.recorder, report))) {
    const auto active = std::views::keys(state.active);
    state.scheduler.start_over(state.run(), {active.begin(), active.end()});
    if (state.fails_fast && state.run().graph.status(report.order.fan_out) == TaskStatus::failed)
      stop(state, {RunStatus::failed, "stopped at the first failure"});
  }
}

}  // namespace tgrun::control
