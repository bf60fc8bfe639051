#include "runtime/core/state/budget.hpp"

#include <fmt/format.h>

#include "runtime/base/text/dollars.hpp"

namespace tgrun {
namespace {

constexpr double rounding_usd = 1e-9;

}  // namespace

std::optional<double> allowance(const RunState& state, TaskIndex task, std::string_view worker) {
  const auto of_run = state.budget_usd();
  const auto of_task = state.spec(task).options->budget_usd;
  const WorkerSpec* spec = of_run || of_task ? state.plan->find_worker(worker) : nullptr;
  if (spec == nullptr || spec->is_subscription || spec->price == Price()) return std::nullopt;
  constexpr double none = std::numeric_limits<double>::max();
  return std::min(of_run.value_or(none) - state.billed_usd,
                  of_task.value_or(none) - state.tasks[task].billed_usd);
}

bool is_out_of_budget(const RunState& state, TaskIndex task, std::string_view worker) {
  const auto left = allowance(state, task, worker);
  return left && *left < rounding_usd;
}

std::string describe_spent_budget(const RunState& state, TaskIndex task) {
  if (const auto budget = state.budget_usd(); budget && *budget - state.billed_usd < rounding_usd) {
    return fmt::format("the budget of {} is used up: {} is spent. Resume with a higher --budget.",
                       format_dollars(*budget), format_dollars(state.billed_usd));
  }
  return fmt::format("the budget of task {}, {}, is used up: {} is spent. Raise its budget_usd, and resume.",
                     state.graph.id(task), format_dollars(state.spec(task).options->budget_usd.value_or(0)),
                     format_dollars(state.tasks[task].billed_usd));
}

}  // namespace tgrun
