#include "cli/terminal/markdown_report.hpp"

#include <fmt/core.h>

#include "cli/terminal/status_view.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/plural.hpp"

namespace tgrun::cli {
namespace {

std::string code(std::string_view text) {
  constexpr std::size_t max_bytes = 600;
  const std::string line = headline(text, max_bytes);
  std::string marks = "`";
  while (line.contains(marks)) marks += '`';
  return fmt::format("{0}{2}{1}{2}{0}", marks, line, marks.size() > 1 || line.empty() ? " " : "");
}

std::string evidence_of(const Attempt& attempt) {
  std::string text;
  for (const StepRecord* step : attempt.gate()) {
    const Check& check = *step->check;
    text += fmt::format("- Green: {}{}\n", check.holdout.empty() ? code(check.run) : "a hold-out check",
                        check.must_fail_first ? ", which was red before the work" : "");
  }
  if (const auto again = attempt.gate(Role::landing_gate).size(); again > 0) {
    text += fmt::format("- Green at landing, on top of the tasks before it: {}\n", counted(again, "check"));
  }
  if (const StepRecord* review = attempt.last(Role::reviewer); review != nullptr && review->result->verdict) {
    text += fmt::format("- PASS from {}: {}\n", code(review->id()), code(review->result->verdict->evidence));
  }
  return text.empty() ? "- Unverified: it has no check or review.\n" : text;
}

}  // namespace

std::string markdown_report(const RunState& state) {
  const std::string spend = describe_spend(state.spend());
  std::string text = fmt::format("## {}\n\ntgrun run `{}`: {}{}{}.\n", code(state.plan->name), state.id,
                                 describe_progress(state), spend.empty() ? "" : "; ", spend);
  for (const TaskIndex task : state.graph.tasks()) {
    const TaskSpec& spec = state.spec(task);
    const TaskState& progress = state.tasks[task];
    const TaskStatus status = state.graph.status(task);
    text += fmt::format("\n### {}: {}\n\n",
                        code(spec.options->title.empty() ? spec.id : spec.id + ": " + spec.options->title),
                        name_of(status));
    if (status == TaskStatus::done) {
      if (const std::string commit = state.commit_of(task); !commit.empty())
        text += fmt::format("- Commit {}\n", commit);
      text += fmt::format("- Passed in attempt {}\n{}", progress.attempts.size(),
                          evidence_of(progress.attempts.back()));
    } else if (state.waits_for_answer(task)) {
      text += fmt::format("- Asks: {}\n", code(progress.open_question()));
    } else if (!progress.cause.empty()) {
      text += fmt::format("- {} {}\n", status == TaskStatus::blocked ? "By" : "Cause:", code(progress.cause));
    }
    for (const Decision& decision : *progress.decisions) {
      text +=
          fmt::format("- Decided by {}: {}{}\n", decision.is_from_model ? "an agent" : "the owner",
                      code(decision.text), decision.subject.empty() ? "" : ", on " + code(decision.subject));
    }
  }
  const std::string stale = describe_stale_commits(state);
  return stale.empty() ? text : fmt::format("{}\n{}\n", text, code(stale.substr(0, stale.size() - 1)));
}

}  // namespace tgrun::cli
