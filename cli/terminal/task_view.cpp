#include "cli/terminal/task_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "cli/terminal/summary.hpp"
#include "runtime/base/text/duration.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/failure_text.hpp"
#include "runtime/core/state/fan_out.hpp"
#include "runtime/core/state/history.hpp"
#include "runtime/core/state/probes.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/core/state/standing.hpp"
#include "runtime/core/state/verified.hpp"
#include "runtime/machine/store/activity_log.hpp"

namespace tgrun::cli {
namespace {

constexpr std::size_t max_headline_bytes = 200;

std::string describe_contract(const RunState& state, const TaskSpec& spec) {
  constexpr std::size_t max_prompt_bytes = 4000;
  std::string text;
  if (const auto& item = spec.options->item) text += fmt::format("Item of {}: {}\n", item->of, item->text);
  if (!spec.list_source().empty()) text += fmt::format("For each line of: {}\n", spec.list_source());
  if (!spec.deps.empty()) text += fmt::format("Depends on: {}\n", fmt::join(spec.deps, ", "));
  text += spec.run.empty() ? "Prompt:\n" : "Command:\n";
  text += indented(excerpt(spec.run + spec.prompt, max_prompt_bytes), "  ");
  const auto checks = state.plan->checks_of(spec);
  if (!checks.empty()) text += "Validation:\n";
  for (const Check& check : checks) text += indented(check.run, "  $ ") + indented(check.expect, "  ");
  for (const ServiceSpec& service : state.plan->services_of(spec))
    text += fmt::format("Service {}:\n{}{}", service.name, indented(service.run, "  $ "),
                        indented(service.ready, "  ready: "));
  if (!spec.options->red_until.empty()) text += fmt::format("Red until: {}\n", spec.options->red_until);
  if (const auto patterns = state.plan->may_change_of(spec); !patterns.empty())
    text += fmt::format("May change: {}\n", fmt::join(patterns, ", "));
  return text;
}

std::string last_activity(const Path& file) {
  constexpr std::size_t max_shown = 12;
  const auto all = read_activity(file);
  const std::size_t left_out = all.size() - std::min(all.size(), max_shown);
  std::string text =
      left_out == 0 ? "" : fmt::format("    · {} earlier; `tgrun logs` has them all\n", left_out);
  for (const Activity& activity : all | std::views::drop(left_out))
    text += fmt::format("    · {}\n", headline(describe_activity(activity), max_headline_bytes));
  return text;
}

std::string describe_attempt(const Attempt& attempt, const std::string& task, const RunFolder& folder) {
  constexpr std::size_t max_lines = 20;
  std::string text = fmt::format("\nAttempt {}: {}{}{}\n", attempt.number, name_of(attempt.status),
                                 attempt.failure.empty() ? "" : ": ", attempt.failure);
  if (attempt.briefing)
    text += fmt::format("  Its executor was given {}.\n", describe_briefing(*attempt.briefing));
  for (const StepRecord& step : attempt.steps) {
    text += fmt::format("  {}{}\n", describe_step(step), describe_evidence(attempt, step));
    if (!step.worker.empty())
      text += last_activity(folder.step_files(task, step.dispatch, step.role).activity);
    if (step.role != Role::checkpoint) text += indented(last_lines(printed_by(step), max_lines), "    | ");
  }
  return text;
}

}  // namespace

std::string describe_outcome(const StepRecord& step) {
  if (!step.ended) return "has not ended";
  if (step.lost) return "lost: " + step.result->failure;
  const StepResult& result = *step.result;
  const std::string took = format_duration(*step.ended - step.started);
  if (step.role == Role::checkpoint)
    return result.failure.empty() ? result.output : "none: " + result.failure;
  if (step.role == Role::merge) return result.commit + result.failure;
  if (step.role == Role::land) return step.commit;
  if (result.survey) {
    return result.survey->files.empty() ? "the yardstick is as it was found"
                                        : "the yardstick is changed in " + list_paths(result.survey->files);
  }
  if (step.check->is_trial && result.succeeded()) return "can start";
  if (!result.question.empty()) return "stopped to ask after " + took;
  if (step.role != Role::reviewer) return fmt::format("{} in {}", describe_end(result), took);
  return fmt::format("{} in {}",
                     result.verdict ? name_of(result.verdict->outcome) : describe_review_end(result), took);
}

std::string describe_step(const StepRecord& step) {
  Spend spend;
  spend.add(step);
  std::string text(name_of(step.role));
  if (!step.worker.empty()) text += " " + step.id();
  if (!step.check->run.empty()) text += fmt::format(" `{}`", headline(step.check->run, max_headline_bytes));
  if (!step.owner->empty()) text += " of " + *step.owner;
  if (step.placement) text += fmt::format(", job {} on {}", step.placement->job, step.placement->node);
  text += ": " + describe_outcome(step);
  return spend.reported() ? fmt::format("{} ({})", text, describe_spend(spend)) : text;
}

std::string describe_evidence(const Attempt& attempt, const StepRecord& step) {
  const std::string tests = describe_tests(attempt, step);
  std::string text = tests.empty() ? "" : "; " + tests;
  if (!step.result->refused.empty())
    text += fmt::format("; was refused {}", fmt::join(step.result->refused, ", "));
  if (!step.result->left_behind.empty()) text += "; " + step.result->left_behind;
  if (step.weighs_doubt) return text + "; on whether the task demands its change to the yardstick";
  if ((step.role == Role::closing_gate || step.role == Role::landing_gate) && !step.commit.empty())
    return text + "; on " + step.commit.substr(0, 10);
  if (step.role != Role::probe) return text;
  const Survey survey = attempt.survey() == nullptr ? Survey() : *attempt.survey();
  if (step.commit == attempt.work()) return text + "; on the work";
  if (step.commit == survey.as_found) return text + "; with the yardstick as it was found";
  if (step.commit == survey.old_tests) return text + "; with the tests from before earlier edits";
  if (step.commit == survey.old_tests_at_start) return text + "; on the starting tree, with those old tests";
  if (step.commit == survey.bare) return text + "; with only the changes to build files";
  return step.commit == attempt.base() || attempt.base().empty() ? text + "; on the starting tree" : text;
}

std::string describe_call(const CallHeld& call) {
  return fmt::format("{} of {} with {}", call.tool, call.server,
                     call.arguments.empty() ? "{}" : call.arguments);
}

std::string describe_briefing(const StepBriefed& told) {
  std::vector<std::string> parts;
  std::ranges::transform(told.skills, std::back_inserter(parts),
                         [](const std::string& name) { return "the skill " + name; });
  for (const Recollection& entry : told.recalled)
    parts.push_back(fmt::format("{} {} from memory", name_of(entry.kind), entry.id));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::vector<std::string> next_commands(const RunState& state, TaskIndex task) {
  const auto command = [&](std::string_view verb) {
    return command_for(verb, state.graph.id(task), state.id);
  };
  if (needs_approval(state, task) || state.tasks[task].open_call() != nullptr)
    return {command("approve"), command("reject --why TEXT")};
  if (state.waits_for_answer(task))
    return {command_to_answer(state.graph.id(task), state.id), command("skip")};
  if (state.graph.status(task) == TaskStatus::failed) return {command("retry"), command("skip")};
  return {};
}

std::string task_view(const RunState& state, TaskIndex task, const RunFolder& folder) {
  const TaskSpec& spec = state.spec(task);
  const TaskState& progress = state.tasks[task];
  const TaskStatus status = state.graph.status(task);
  std::string text = spec.id;
  if (!spec.options->title.empty())
    text += fmt::format(" ({})", headline(spec.options->title, max_headline_bytes));
  text += fmt::format(": {}", name_of(shown_status(state, task)));
  if (spec.is_fan_out()) {
    const auto items = items_of(state, task);
    return fmt::format("{}: {}\n{}{}", text, note_on(state, task), describe_contract(state, spec),
                       items.empty() ? "" : '\n' + task_table(state, items));
  }
  if (status == TaskStatus::done)
    text += state.verified(task) ? ", verified" : ", unverified: " + why_unverified(state, task);
  if (!progress.cause.empty())
    text += status == TaskStatus::blocked ? " by " + progress.cause : ": " + describe_cause(state, task);
  text += '\n' + describe_contract(state, spec);
  for (const Check& check : state.flaky_checks_of(task))
    text += fmt::format("Note that {}.\n", describe_flaky(check));
  if (!progress.decisions->empty()) text += "Decisions:\n";
  for (const Decision& decision : *progress.decisions) text += indented(describe_decision(decision), "  ");
  for (const Attempt& attempt : progress.attempts) {
    text += describe_attempt(attempt, spec.id, folder);
    if (attempt.is_approved) text += "  A person approved it.\n";
    if (!attempt.base().empty())
      text += fmt::format("  Its work: {}\n", RunRefs(state.id).attempt(spec.id, attempt.number));
  }
  if (state.waits_for_answer(task)) text += describe_question(state, task);
  if (const CallHeld* call = progress.open_call())
    text += fmt::format("\nIts worker wants to call {}\n", describe_call(*call));
  if (needs_approval(state, task) || progress.open_call() != nullptr)
    text +=
        "\nIt waits for you:\n" + indented(fmt::to_string(fmt::join(next_commands(state, task), "\n")), "  ");
  return text;
}

}  // namespace tgrun::cli
