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

/// A fan-out only joins reports, so it is for its items to say what they build on.
bool takes_only_items_of(const TaskSpec& task, const TaskSpec& dependency) {
  return task.is_fan_out() ? dependency.fan_out() != task.id : is_only_listed_by(task, dependency.id);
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
    const TaskSpec& spec = plan.tasks[task];
    changed_above[task] =
        std::ranges::any_of(edit.graph.dependencies(task), [&](TaskIndex dependency) -> bool {
          return takes_only_items_of(spec, plan.tasks[dependency]) ? changed_above[dependency]
                                                                   : work_changed[dependency];
        });
    const auto has_changed = [&](TaskIndex dependency) -> bool { return work_changed[dependency]; };
    work_changed[task] =
        contract.work != before.contract.work || changed_above[task] ||
        (spec.is_fan_out() && std::ranges::any_of(edit.graph.dependencies(task), has_changed));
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
