#include "runtime/core/state/plan_edit.hpp"

#include "runtime/core/state/fan_out.hpp"

namespace tgrun {
namespace {

/// For two gates under one contract. A run that was stored without a digest is given the benefit of the
/// doubt.
bool has_other_holdout_files(const std::vector<Check>& before, const std::vector<Check>& now) {
  return !std::ranges::equal(before, now, [](const Check& was, const Check& is) {
    return was.holdout_digest.empty() || was.holdout_digest == is.holdout_digest;
  });
}

}  // namespace

Result<PlanEdit> PlanEdit::between(const RunState& state, const Plan& plan) {
  PlanEdit edit{.graph = TGRUN_TRY(TaskGraph::of(plan))};
  const auto order = edit.graph.order();
  if (!order || !edit.graph.missing().empty())
    return bad_input("the plan has a cycle or a missing dependency");
  edit.contracts.resize(plan.tasks.size());
  edit.effects.resize(plan.tasks.size());

  PerTask<bool> work_changed(plan.tasks.size());
  PerTask<bool> changed_above(plan.tasks.size());
  for (const TaskIndex task : *order) {
    const Contract contract = edit.contracts[task] = Contract::of(plan, plan.tasks[task]);
    const auto known = state.graph.find(plan.tasks[task].id);
    if (!known) continue;
    const TaskState& before = state.tasks[*known];
    changed_above[task] =
        std::ranges::any_of(edit.graph.dependencies(task), [&](TaskIndex dependency) -> bool {
          return is_only_listed_by(plan.tasks[task], edit.graph.id(dependency)) ? changed_above[dependency]
                                                                                : work_changed[dependency];
        });
    work_changed[task] = contract.work != before.contract.work || changed_above[task];
    const Attempt* attempt = before.current();
    if (attempt == nullptr) continue;
    const StepRecord* executor = attempt->last(Role::executor);
    const bool checks_changed =
        contract.checks != before.contract.checks ||
        (!plan.holdouts.empty() &&
         has_other_holdout_files(state.plan->gate_of(state.spec(*known)), plan.gate_of(plan.tasks[task])));
    if (work_changed[task]) {
      edit.effects[task] = Effect::redo;
    } else if (checks_changed && executor != nullptr && executor->result->succeeded() &&
               !attempt->is_rejected && !attempt->is_sent_back && attempt->question().empty()) {
      edit.effects[task] = Effect::regate;
    }
  }
  return edit;
}

}  // namespace tgrun
