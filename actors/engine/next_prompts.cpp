#include <fmt/format.h>

#include "actors/engine/engine_core.hpp"
#include "runtime/attempt/prompts/prompts.hpp"
#include "runtime/attempt/workers/worker.hpp"
#include "runtime/core/state/history.hpp"
#include "runtime/core/state/order_for.hpp"

namespace tgrun {
namespace {

std::string next_prompt(const RunState& state, TaskIndex task, const ProjectKnowledge& knowledge) {
  const TaskSpec& spec = state.spec(task);
  Briefing briefing{.has_own_copy = state.plan->isolation == Isolation::worktree};
  knowledge.add_to(briefing, spec, state.id);
  if (const WorkerSpec* worker =
          state.plan->find_worker(state.plan->worker_of(spec, state.tasks[task].turn())))
    briefing.reply_form = Worker::of(*state.plan, *worker)->reply_form();
  for (const std::string& dependency : spec.deps)
    briefing.reports[dependency] = fmt::format("<the report of {}>", dependency);
  for (const std::string& name : state.plan->context_of(spec))
    briefing.files.emplace_back(name, "<its text>");
  const TaskState& progress = state.tasks[task];
  const auto attempt =
      static_cast<std::uint32_t>(progress.attempts.size() + (progress.open_attempt() == nullptr ? 1 : 0));
  return executor_prompt({.dispatch = {.plan = state.plan, .task = task, .attempt = attempt},
                          .history = history_of(state, task),
                          .neighbours = neighbours_of(state, task)},
                         briefing);
}

}  // namespace

std::map<std::string, std::string> Engine::next_prompts(const RunReport& report) const {
  const RunState& state = report.state();
  const auto knowledge = ProjectKnowledge::of(core_->store, *state.plan, core_->warner());
  std::map<std::string, std::string> prompts;
  for (const TaskIndex task : state.graph.tasks()) {
    const TaskStatus status = state.graph.status(task);
    const TaskSpec& spec = state.spec(task);
    if (status != TaskStatus::done && status != TaskStatus::skipped && !spec.prompt.empty() &&
        !spec.is_fan_out())
      prompts.emplace(state.graph.id(task), next_prompt(state, task, *knowledge));
  }
  return prompts;
}

}  // namespace tgrun
