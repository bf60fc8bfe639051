#include "runtime/core/state/plan_edit.hpp"

namespace tgrun {

Result<PlanEdit> PlanEdit::between(const RunState& state, const Plan& plan) {
  PlanEdit edit{.graph = TGRUN_TRY(TaskGraph::of(plan))};
  const auto order = edit.graph.order();
  if (!order || !edit.graph.missing().empty())
    return bad_input("the plan has a cycle or a missing dependency");
  edit.contracts.resize(plan.tasks.size());
  edit.effects.resize(plan.tasks.size());

  PerTask<bool> work_changed(plan.tasks.size());
  for (const TaskIndex task : *order) {
    const Contract contract = edit.contracts[task] = Contract::of(plan, plan.tasks[task]);
    const auto known = state.graph.find(plan.tasks[task].id);
    if (!known) continue;
    const TaskState& before = state.tasks[*known];
    work_changed[task] =
        contract.work != before.contract.work ||
        std::ranges::any_of(edit.graph.dependencies(task),
                            [&](TaskIndex dependency) -> bool { return work_changed[dependency]; });
    const Attempt* attempt = before.current();
    if (attempt == nullptr) continue;
    const StepRecord* executor = attempt->last(Role::executor);
    if (work_changed[task]) {
      edit.effects[task] = Effect::redo;
    } else if (contract.checks != before.contract.checks && executor != nullptr &&
               executor->result->succeeded() && !attempt->is_rejected && attempt->question().empty()) {
      edit.effects[task] = Effect::regate;
    }
  }
  return edit;
}

}  // namespace tgrun
