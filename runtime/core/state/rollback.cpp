#include "runtime/core/state/rollback.hpp"

#include <fmt/format.h>

#include "runtime/core/state/dependants.hpp"

namespace tgrun {
namespace {

Result<SavedWorkspace> find_checkpoint(const RunState& state, const RestoreTarget& target) {
  if (target.task.empty()) {
    for (const SavedWorkspace& saved : std::views::reverse(state.saved)) {
      if (saved.checkpoint.starts_with(target.saved)) return saved;
    }
    return bad_input(
        fmt::format("run {} has no {}restore to undo", state.id, state.saved.empty() ? "" : "such "));
  }
  const TaskIndex task = TGRUN_TRY(state.find_task(target.task));
  std::string why = state.spec(task).prompt.empty() ? "only prompt tasks and reviewed commands get one"
                                                    : "it has not started";
  if (state.plan->role_of(state.spec(task)).can.read_only()) why = "its role only reads";
  if (target.attempt > state.tasks[task].attempts.size()) why = "there is no such attempt";
  for (const Attempt& attempt : state.tasks[task].attempts) {
    const StepRecord* step = attempt.last(Role::checkpoint);
    if (step == nullptr || target.attempt.value_or(attempt.number) != attempt.number) continue;
    if (step->result->succeeded()) return SavedWorkspace{step->result->output, attempt.started_seq};
    why = step->result->failure;
  }
  return bad_input(fmt::format("task \"{}\" has no checkpoint: {}", target.task, why));
}

}  // namespace

Result<Rollback> plan_rollback(const RunState& state, const RestoreTarget& target) {
  if (state.has_branch())
    return bad_input(
        "there is nothing to restore: in worktree isolation only `tgrun apply` changes your files");
  const SavedWorkspace saved = TGRUN_TRY(find_checkpoint(state, target));
  const auto worked_since = [&](const StepRecord& step) {
    return step.role == Role::executor && step.ended_seq > saved.seq;
  };
  std::vector<TaskIndex> undone;
  for (const TaskIndex task : state.graph.tasks()) {
    const Attempt* attempt = state.tasks[task].current();
    if (attempt != nullptr && std::ranges::any_of(attempt->steps, worked_since)) undone.push_back(task);
  }
  return Rollback{saved.checkpoint, discard_with_dependants(state, undone, "the folder was restored")};
}

}  // namespace tgrun
