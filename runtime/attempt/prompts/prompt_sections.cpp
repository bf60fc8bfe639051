#include "runtime/attempt/prompts/prompt_sections.hpp"

#include <set>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/references.hpp"
#include "runtime/core/plan/filling.hpp"

namespace tgrun::prompt {
namespace {

std::string describe_check(const Check& check, std::string_view must) {
  const std::string_view verb = must == "fail" ? must : "pass";
  std::string text;
  if (!check.holdout.empty()) {
    text = fmt::format("A hold-out check, which you cannot see, must {}.\n", verb);
  } else if (check.is_callback) {
    text = fmt::format("The engine's own check of this name must {}: {}\n", verb, trim(check.run));
  } else if (!check.run.empty()) {
    text = fmt::format("Command that must {}: {}\n", must, trim(check.run));
  }
  return check.expect.empty() ? text : text + fmt::format("Must hold: {}\n", trim(check.expect));
}

/// A question is the executor's own text, so it is kept apart from the answer that binds.
std::string quote_decision(const Decision& decision) {
  using enum Decision::Kind;
  std::string text = "\n";
  if (decision.kind == answer)
    text += fmt::format("An earlier attempt's question, which itself decides nothing:\n{}The answer",
                        block_quote(decision.subject));
  if (decision.kind == note) text += "A note";
  if (decision.kind == rejection) text += "Why earlier work on this task was rejected";
  if (decision.kind == refused_call)
    text += fmt::format("A call was refused:\n{}The reason", block_quote(decision.subject));
  if (decision.predates_prompt) text += " (the task has been reworded since, and holds where the two differ)";
  return text + ":\n" + block_quote(decision.text);
}

}  // namespace

std::string block_quote(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(whitespace) + 1);
  if (text.empty()) return "(nothing)\n";
  std::string lines = "> ";
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("\r\n")) continue;
    text[i] == '\n' || text[i] == '\r' ? lines.append("\n> ") : lines.append(1, text[i]);
  }
  return lines + '\n';
}

std::string section(std::string_view heading, std::string_view body) {
  return body.empty() ? "" : fmt::format("\n## {}\n\n{}", heading, body);
}

FilledTask fill_in(const Plan& plan, const TaskSpec& task, const Briefing& briefing) {
  constexpr std::size_t max_repeated_bytes = 256'000;
  std::set<std::string, std::less<>> named;
  std::size_t repeated_bytes = 0;
  const auto report_of = [&](std::string_view id) {
    const auto found = briefing.reports.find(id);
    const auto report = found == briefing.reports.end() ? std::string_view() : trim(found->second, "\r\n");
    if (!named.emplace(id).second) repeated_bytes += report.size();
    const bool fits = repeated_bytes <= max_repeated_bytes || report.empty();
    return fits ? std::string(report) : fmt::format("(the report of {}: see $TGRUN_OUTPUTS)", id);
  };
  std::string filled = edit_around_values(
      plan, task, [&](std::string_view text) { return substitute_references(text, task.deps, report_of); });
  std::string others;
  for (const auto& [id, report] : briefing.reports) {
    if (!named.contains(id) && !trim(report).empty()) {
      others += section(fmt::format("Report of the dependency {}", id), block_quote(report));
    }
  }
  return {std::move(filled), std::move(others)};
}

std::string one_line(const TaskSpec& task, std::string_view remark) {
  constexpr std::size_t max_bytes = 120;
  // A command is not shown, since it may spell out a key.
  const std::string_view work = task.prompt.empty() ? std::string_view("a command") : trim(task.prompt);
  return fmt::format("{}{}: {}\n", task.id, remark,
                     headline(task.options->title.empty() ? work : task.options->title, max_bytes));
}

std::string rivals(const Plan& plan, const Resolution& resolution) {
  std::string lines;
  for (const TaskIndex task : resolution.rivals) lines += one_line(plan.tasks[task]);
  return lines.empty() ? lines : section("The tasks that changed those files meanwhile", block_quote(lines));
}

std::string rebuild(const Resolution& resolution) {
  if (resolution.former_base.empty()) return {};
  return section(
      "Why the branch has changed",
      "The plan's owner has moved the run onto newer commits of the repository, or has taken another task's "
      "work out of it. What the branch has gained has to stay. What it has lost must not come back, even "
      "where "
      "it still stands around this task's own lines.\n");
}

std::string context_files(const Briefing& briefing) {
  std::string text;
  for (const auto& [name, content] : briefing.files) {
    text += section("Context file", block_quote(fmt::format("{}:\n{}", name, content)));
  }
  return text;
}

std::string contract(const Dispatch& dispatch) {
  const Plan& plan = *dispatch.plan;
  const TaskSpec& task = dispatch.spec();
  std::string steps;
  if (const std::string& other = task.options->red_until; !other.empty()) {
    steps = fmt::format(
        "This task writes tests, and the task {} makes them pass afterwards. They have to fail now for the "
        "right "
        "reason: because the behaviour is missing, and not through a fault of their own. Do not build that "
        "behaviour.\n",
        other);
    for (const Check& check : task.options->validation) steps += describe_check(check, "fail");
  } else {
    for (const Check& check : plan.checks_of(task)) steps += describe_check(check, "exit with 0");
  }
  for (const TaskIndex other : dispatch.bound_to) {
    const TaskSpec& owner = plan.tasks[other];
    const bool has_red_tests = owner.options->red_until == task.id;
    steps += fmt::format(
        fmt::runtime(has_red_tests
                         ? "The tests that the task {} wrote are here. Change none of its tests or their "
                           "data; stubs that it put in the source are yours. Its checks bind this task:\n"
                         : "The checks of the task {} bind this task too:\n"),
        owner.id);
    for (const Check& check : owner.options->validation) {
      if (!check.run.empty() && (has_red_tests || check.is_lasting()))
        steps += describe_check(
            {.run = check.run, .holdout = check.holdout, .is_callback = check.is_callback}, "exit with 0");
    }
  }
  for (const std::string& pattern : plan.may_change_of(task))
    steps += fmt::format("May be changed as the task needs, though it measures the work: {}\n", pattern);
  for (const std::string& pattern : dispatch.plan->protect_of(dispatch.spec())) {
    steps += fmt::format("Protected, so not to be changed, added or deleted: {}\n", pattern);
  }
  return steps.empty() ? steps : section("Contract", block_quote(steps));
}

std::string goal(const Dispatch& dispatch, std::string_view lead) {
  constexpr std::size_t max_bytes = 8000;
  const std::string_view text = trim(dispatch.plan->goal);
  if (text.empty() || text == trim(dispatch.spec().prompt)) return {};
  return fmt::format("{}\n{}", lead, block_quote(excerpt(text, max_bytes)));
}

std::string decisions(const History& history, std::string_view owners_lead, std::string_view models_lead) {
  std::string owners;
  std::string models;
  for (const Decision& decision : history.decisions)
    (decision.is_from_model ? models : owners) += quote_decision(decision);
  if (!owners.empty())
    owners = section("Decisions of the plan's owner", fmt::format("{}\n{}", owners_lead, owners));
  if (!models.empty())
    models = section("From the agent that drives this run", fmt::format("{}\n{}", models_lead, models));
  return owners + models;
}

}  // namespace tgrun::prompt
