#include "cli/terminal/dry_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/terminal/summary.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/state/fan_out.hpp"

namespace tgrun::cli {
namespace {

std::vector<TaskIndex> order_of_starts(TaskGraph graph) {
  std::vector<TaskIndex> order;
  while (const auto task = graph.next()) graph.set_status(order.emplace_back(*task), TaskStatus::done);
  return order;
}

std::string_view prompt_of(const TaskSpec& task, const Prompts& prompts) {
  const auto found = prompts.find(task.id);
  return found == prompts.end() ? std::string_view() : found->second;
}

std::string describe_task(const RunState& state, TaskIndex task, const Prompts& prompts) {
  const Plan& plan = *state.plan;
  const TaskSpec& spec = state.spec(task);
  const auto named = [](const std::string& worker) { return worker.empty() ? "none is named" : worker; };
  const std::uint32_t turn = state.tasks[task].turn();
  std::string text =
      fmt::format("{}{}{}\n", spec.id, spec.deps.empty() ? "" : ", after ", fmt::join(spec.deps, ", "));
  if (spec.is_fan_out() && has_list(state, task)) return text + "   joins the reports of its items\n";
  if (spec.is_fan_out())
    text += fmt::format("   a task for each line that {} reports:\n", spec.list_source());
  if (const Attempt* attempt = state.tasks[task].open_attempt())
    text += fmt::format("   attempt {} {}\n", attempt->number, note_on(state, task));
  text += spec.prompt.empty() ? indented(spec.run, "   run: ")
                              : fmt::format("   worker: {}\n", named(plan.worker_of(spec, turn)));
  for (const ServiceSpec& service : plan.services_of(spec))
    text += indented(service.run, "   service " + service.name + ": ");
  for (const Check& check : plan.gate_of(spec)) text += indented(check.run, "   gate: ");
  for (const std::string& reviewer : plan.reviewers_of(spec, turn)) {
    if (spec.require_review) text += fmt::format("   reviewer: {}\n", named(reviewer));
  }
  if (!spec.options->red_until.empty())
    text += fmt::format("   its gate has to be red, and it lands with {}\n", spec.options->red_until);
  if (spec.approve) text += "   then it waits for approval\n";
  return text + indented(spec.is_fan_out() ? spec.prompt : prompt_of(spec, prompts), "   | ");
}

}  // namespace

std::string dry_run_view(const RunState& state, const Prompts& prompts) {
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
    text += fmt::format("\n{}. {}", ++number, describe_task(state, task, prompts));
  return text;
}

void print_dry_run_json(const RunState& state, const Prompts& prompts) {
  print_json([&](JsonWriter& json) {
    json.field("run", or_null(state.id));
    json.key("tasks").objects(order_of_starts(state.graph), [&](TaskIndex task) {
      const TaskSpec& spec = state.spec(task);
      json.field("id", spec.id);
      json.field("deps", spec.deps);
      json.field("run", or_null(spec.run));
      json.field("prompt", or_null(prompt_of(spec, prompts)));
      const auto gate = state.plan->gate_of(spec);
      json.field("gate", gate | std::views::transform(&Check::run));
    });
  });
}

}  // namespace tgrun::cli
