#include "cli/terminal/planner_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/live_panel.hpp"
#include "cli/terminal/progress.hpp"
#include "runtime/base/io/tail.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/machine/store/activity_log.hpp"
#include "runtime/machine/store/run_follower.hpp"

namespace tgrun::cli {
namespace {

/// What the gate said, without the draft that it prints for the next attempt.
std::string faults_in(const StepResult& gate) {
  return indented(gate.output.substr(0, gate.output.find("The draft was:")), "  ");
}

std::string commands_of(const std::vector<ServiceSpec>& services, std::string_view lead) {
  std::string text;
  for (const ServiceSpec& service : services) {
    text += indented(service.run, fmt::format("{}service {}: ", lead, service.name)) +
            indented(service.ready, fmt::format("{}service {} is ready when: ", lead, service.name));
  }
  return text;
}

std::string commands_of(const std::vector<Check>& checks, std::string_view label) {
  std::string text;
  for (const Check& check : checks)
    text += indented(check.run, fmt::format("{}gate: ", label)) +
            indented(check.expect, fmt::format("{}expect: ", label));
  return text;
}

std::string describe_for_each(const ForEach& each) {
  if (!each.source.empty()) return fmt::format("   a task for each line of the report of {}\n", each.source);
  return fmt::format("   a task for each of: {}\n", fmt::join(each.items, ", "));
}

}  // namespace

void show_planner(const RunFolder& folder, std::uint64_t after_seq) {
  constexpr std::size_t max_line_bytes = 140;
  RunFollower run(folder);
  ProgressLines lines;
  Tail activity;
  const auto show_activity = [&] {
    activity.read([](std::string_view line) {
      const auto done = parse_activity(line);
      if (done && done->kind == Activity::Kind::tool)
        print_note(fmt::format("  {}\n", headline(done->name + ' ' + done->text, max_line_bytes)));
    });
  };
  const auto show = [&](const Event& event) {
    if (event.seq <= after_seq) return;
    const auto* started = event.as<StepStarted>();
    const auto* finished = event.as<StepFinished>();
    show_activity();
    if (started != nullptr && started->role == Role::executor) {
      print_note(fmt::format("Planning with {}{}\n", started->worker,
                             event.attempt == 1 ? "" : fmt::format(", attempt {}", event.attempt)));
      activity = Tail(folder.step_files(event.task, started->dispatch, started->role).activity);
    } else if (finished != nullptr && finished->role != Role::base_check && !finished->result.succeeded()) {
      print_note(finished->role == Role::gate
                     ? "The draft is refused:\n" + faults_in(finished->result)
                     : fmt::format("The planner {}\n", describe_end(finished->result)));
    } else if (const auto* begun = event.as<RunStarted>()) {
      print_note(describe_bound(begun->default_budget_usd, begun->unpriced));
    } else if (event.as<StepLost>() != nullptr || event.as<TaskWaiting>() != nullptr) {
      print_progress(lines(event));
    }
  };
  while (run.catch_up(show) && run.is_held()) {
    show_activity();
    wait_to_poll(run.state());
  }
}

std::string describe_lack_of_plan(const RunState& state) {
  if (state.status != RunStatus::failed)
    return state.cause.empty() ? "the planning was cancelled" : state.cause;
  if (!state.branch.red_base.empty()) return state.cause;
  const auto& attempts = state.tasks.front().attempts;
  const StepRecord& step = attempts.back().steps.back();
  if (step.role != Role::gate || step.lost) return state.tasks.front().cause;
  return fmt::format("after {} the draft still has faults:\n  {}", counted(attempts.size(), "attempt"),
                     trim(faults_in(*step.result)));
}

std::string plan_preview(const Plan& plan) {
  constexpr std::size_t max_name_bytes = 100;
  constexpr std::uint32_t usual_attempts = 3;
  std::string text = fmt::format(
      "{}: {}, {}. Every step runs in the sandbox.\n", headline(plan.name, max_name_bytes),
      counted(plan.tasks.size(), "task"),
      plan.isolation == Isolation::shared ? "all in this folder" : "each in a checkout of its own");
  text += indented(plan.setup.run, "setup: ") + commands_of(plan.services, "every task's ") +
          commands_of(plan.validation, "every task's ");
  const TaskGraph graph = *TaskGraph::of(plan);
  const auto order = graph.order();
  for (const TaskIndex task : *order) {
    const TaskSpec& spec = plan.tasks[task];
    if (!spec.fan_out().empty()) continue;  // An item is shown by the task that it is made from.
    text +=
        fmt::format("\n{}{}{}\n", spec.id, spec.deps.empty() ? "" : ", after ", fmt::join(spec.deps, ", "));
    if (const auto& each = spec.options->for_each) text += describe_for_each(*each);
    const std::string worker = plan.worker_of(spec, 1);
    text += spec.prompt.empty()
                ? indented(spec.run, "   run: ")
                : fmt::format("   {}{}{}:\n{}", spec.options->agent.empty() ? "coder" : spec.options->agent,
                              worker.empty() ? "" : " on ", worker, indented(trim(spec.prompt), "   | "));
    if (!spec.options->tools.empty())
      text += fmt::format("   tools: {}\n", fmt::join(spec.options->tools, ", "));
    text += commands_of(spec.options->services, "   ") + commands_of(spec.options->validation, "   ");
    if (const auto files = plan.context_of(spec); !files.empty())
      text += fmt::format("   context: {}\n", fmt::join(files, ", "));
    if (!spec.options->protect.empty())
      text += fmt::format("   protect: {}\n", fmt::join(spec.options->protect, ", "));
    if (!spec.options->locks.empty())
      text += fmt::format("   locks: {}\n", fmt::join(spec.options->locks, ", "));
    if (spec.max_attempts > usual_attempts) text += fmt::format("   up to {} attempts\n", spec.max_attempts);
    for (const std::string& reviewer : plan.reviewers_of(spec, 1)) {
      if (spec.require_review)
        text += fmt::format("   reviewed by {}\n", reviewer.empty() ? "its worker, afresh" : reviewer);
    }
    if (const auto patterns = plan.may_change_of(spec); !patterns.empty())
      text += fmt::format("   may change what measures it: {}\n", fmt::join(patterns, ", "));
    if (!spec.options->red_until.empty())
      text += fmt::format("   its checks are red until {}\n", spec.options->red_until);
    if (!is_verifiable(plan, spec)) text += "   nothing checks it\n";
    if (spec.approve) text += "   then it waits for approval\n";
  }
  return text;
}

}  // namespace tgrun::cli
