#include "cli/terminal/dry_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/terminal/summary.hpp"
#include "runtime/attempt/prompts/prompts.hpp"
#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/json/json_writer.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/state/history.hpp"
#include "runtime/core/state/order_for.hpp"

namespace tgrun::cli {
namespace {

std::vector<TaskIndex> order_of_starts(TaskGraph graph) {
  std::vector<TaskIndex> order;
  while (const auto task = graph.next()) graph.set_status(order.emplace_back(*task), TaskStatus::done);
  return order;
}

std::uint32_t next_attempt(const TaskState& task) {
  return static_cast<std::uint32_t>(task.attempts.size() + (task.open_attempt() == nullptr ? 1 : 0));
}

/// With stand-ins for what only the run can give.
std::string prompt_of(const RunState& state, TaskIndex task, const ProjectKnowledge& knowledge) {
  const TaskSpec& spec = state.spec(task);
  if (spec.prompt.empty()) return {};
  Briefing briefing;
  knowledge.add_to(briefing, spec, state.id);
  if (const WorkerSpec* worker =
          state.plan->find_worker(state.plan->worker_of(spec, state.tasks[task].turn())))
    briefing.reply_form = Worker::of(*state.plan, *worker)->reply_form();
  for (const std::string& dependency : spec.deps)
    briefing.reports[dependency] = fmt::format("<the report of {}>", dependency);
  for (const std::string& name : state.plan->context_of(spec))
    briefing.files.emplace_back(name, "<its text>");
  return executor_prompt({.plan = state.plan,
                          .task = task,
                          .attempt = next_attempt(state.tasks[task]),
                          .history = history_of(state, task),
                          .neighbours = neighbours_of(state, task)},
                         briefing);
}

std::string describe_task(const RunState& state, TaskIndex task, const ProjectKnowledge& knowledge) {
  const Plan& plan = *state.plan;
  const TaskSpec& spec = state.spec(task);
  const auto named = [](const std::string& worker) { return worker.empty() ? "none is named" : worker; };
  const std::uint32_t attempt = next_attempt(state.tasks[task]);
  const std::uint32_t turn = state.tasks[task].turn();
  std::string text =
      fmt::format("{}{}{}\n", spec.id, spec.deps.empty() ? "" : ", after ", fmt::join(spec.deps, ", "));
  if (state.tasks[task].open_attempt() != nullptr)
    text += fmt::format("   attempt {} {}\n", attempt, note_on(state, task));
  text += spec.prompt.empty() ? indented(spec.run, "   run: ")
                              : fmt::format("   worker: {}\n", named(plan.worker_of(spec, turn)));
  for (const Check& check : plan.gate_of(spec)) text += indented(check.run, "   gate: ");
  if (spec.require_review) text += fmt::format("   reviewer: {}\n", named(plan.reviewer_of(spec, turn)));
  if (spec.approve) text += "   then it waits for approval\n";
  return text + indented(prompt_of(state, task, knowledge), "   | ");
}

}  // namespace

std::string dry_run_view(const RunState& state, const ProjectKnowledge& knowledge) {
  const auto order = order_of_starts(state.graph);
  std::string text =
      fmt::format("{} with {}, in {} isolation. Nothing was started.\n",
                  state.id.empty() ? "A new run would begin" : fmt::format("Run {} would go on", state.id),
                  counted(order.size(), "task"), name_of(state.plan->isolation));
  if (state.is_paused) text += "The run is paused, so they would wait for `tgrun resume`.\n";
  if (!state.plan->setup.run.empty()) text += indented(state.plan->setup.run, "setup: ");
  if (!state.plan->notify.empty()) text += indented(state.plan->notify, "notify: ");
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.waits_for_answer(task)) text += describe_question(state, task);
  }
  std::size_t number = 0;
  for (const TaskIndex task : order)
    text += fmt::format("\n{}. {}", ++number, describe_task(state, task, knowledge));
  return text;
}

std::string dry_run_json(const RunState& state, const ProjectKnowledge& knowledge) {
  return json_object([&](JsonWriter& json) {
           json.field("run", or_null(state.id));
           json.key("tasks").objects(order_of_starts(state.graph), [&](TaskIndex task) {
             const TaskSpec& spec = state.spec(task);
             json.field("id", spec.id);
             json.field("deps", spec.deps);
             json.field("run", or_null(spec.run));
             json.field("prompt", or_null(prompt_of(state, task, knowledge)));
             const auto gate = state.plan->gate_of(spec);
             json.field("gate", gate | std::views::transform(&Check::run));
           });
         }) +
         '\n';
}

}  // namespace tgrun::cli
