#include "cli/live_steps.hpp"

#include "cli/terminal/status_view.hpp"
#include "runtime/machine/store/step_tail.hpp"

namespace tgrun::cli {

std::optional<LiveStep> live_step_of(const RunFolder& folder, const RunState& state, TaskIndex task) {
  const StepRecord* step = state.tasks[task].running_step();
  if (step == nullptr || state.status != RunStatus::running) return std::nullopt;
  const std::string& id = state.graph.id(task);
  const StepFiles files = folder.step_files(id, step->dispatch, step->role);
  Spend spend;
  spend.add(*step);
  return LiveStep{id,
                  state.tasks[task].attempts.back().number,
                  step,
                  files,
                  describe_spend(spend),
                  doing_now(files, is_agents_step(*state.plan, *step))};
}

void write_live_step_fields(JsonWriter& json, const LiveStep& step) {
  json.field("task", step.task);
  json.field("attempt", step.attempt);
  json.field("role", step.record->role);
  json.field("id", step.record->id());
  json.field("check", or_null(step.record->check->run));
  json.field("started", step.record->started);
  json.field("spend", step.spend);
  json.field("doing", step.doing);
}

}  // namespace tgrun::cli
