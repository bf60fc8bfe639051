#pragma once

#include "runtime/attempt/steps/step.hpp"
#include "runtime/base/concurrency/guarded.hpp"

namespace tgrun {

/// Nothing that fails after a stop is the store's fault: a git call, say, fails because of it.
template <class Outcome>
[[nodiscard]] Report<Outcome> report_of(Result<Outcome> outcome, const StopTokens& stop) {
  if (outcome) return {std::move(*outcome)};
  if (outcome.error().kind == Error::Kind::cannot_go_on && !stop.terminate.stop_requested())
    return {outcome.error()};
  return {Fault{.cause = outcome.error().message}};
}

/// Hears the runner's reply, has the order's role judge it, and clears the runner away. `end` is an error if
/// none could be started.
template <class Outcome, class Order>
[[nodiscard]] Report<Outcome> conclude(const Order& order, Step& step, const Result<ProcessResult>& end,
                                       const StopTokens& stop) {
  std::optional<Fault> fault;
  auto outcome = guarded([&]() -> Result<Outcome> {
    const ProcessResult process = TGRUN_TRY(end);
    if (process.end == ProcessResult::End::mishap) return bad_input(process.cause);
    if (process.end == ProcessResult::End::output_lost) return cannot_go_on(process.cause);
    Reply reply = TGRUN_TRY(step.runner->finish(process));
    fault = reply.fault;
    return fault ? Outcome() : judge(order, step, std::move(reply), stop);
  });
  Report<Outcome> report = fault ? Report<Outcome>{*fault} : report_of(std::move(outcome), stop);

  if (const auto runner = std::move(step.runner)) {
    report.usage = runner->usage();
  } else if constexpr (requires { order.worker; }) {
    if (!order.worker.name.empty()) report.usage = Usage{.cost_usd = 0};
  }
  if (!std::holds_alternative<Outcome>(report.end) && step.lease()) step.lease()->save_unfinished_work();
  return report;
}

}  // namespace tgrun
