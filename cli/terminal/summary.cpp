#include "cli/terminal/summary.hpp"

#include <fmt/format.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/status_view.hpp"
#include "runtime/process/shell_words.hpp"
#include "runtime/text/ascii.hpp"
#include "runtime/text/duration.hpp"
#include "runtime/text/excerpt.hpp"

namespace tgrun::cli {
namespace {

std::string last_words(const StepRecord& step) {
  constexpr std::size_t max_lines = 10;
  constexpr std::size_t max_line_bytes = 400;
  std::string text;
  for (const std::string* stream : {&step.result.output, &step.result.errors}) {
    for (const std::string_view line : split(last_lines(*stream, max_lines), '\n')) {
      text += indented(excerpt(line, max_line_bytes) + '\n', "  | ");
    }
  }
  return text;
}

std::string describe_failed_task(const RunState& state, TaskIndex task) {
  const TaskState& progress = state.tasks[task];
  const std::string& id = state.graph.id(task);
  const bool has_steps = !progress.attempts.empty() && !progress.attempts.back().steps.empty();
  const std::string when =
      progress.attempts.size() > 1 ? fmt::format(" in attempt {}", progress.attempts.size()) : "";
  return fmt::format("\n{} failed{}: {}\n{}  All its output:  {}\n  Try it again:    {}\n", id, when,
                     progress.cause, has_steps ? last_words(progress.attempts.back().steps.back()) : "",
                     command_for("logs", id, state.id), command_for("retry", id, state.id));
}

}  // namespace

std::string command_for(std::string_view verb, std::string_view task, const RunId& run) {
  if (task.starts_with('-')) return fmt::format("tgrun {} --run {} -- {}", verb, run, shell_word(task));
  return fmt::format("tgrun {}{}{} --run {}", verb, task.empty() ? "" : " ",
                     task.empty() ? "" : shell_word(task), run);
}

std::string run_summary(const RunState& state) {
  std::string text;
  if (const auto finder = state.graph.find(state.branch.red_base)) {
    text = fmt::format("\nStopped: {}\n{}  Mend it and run the plan again, or pass --allow-red-base.\n",
                       state.cause, last_words(state.tasks[*finder].attempts.back().steps.back()));
  }
  for (const TaskIndex task : state.graph.tasks()) {
    if (state.graph.status(task) == TaskStatus::failed) text += describe_failed_task(state, task);
  }
  if (state.status == RunStatus::interrupted) text += fmt::format("\nStopped: {}\n", state.cause);
  text += fmt::format("\n{}; took {}\n", run_headline(state), format_duration(state.updated - state.started));
  if (!state.all_done()) text += fmt::format("To go on: {}\n", command_for("resume", {}, state.id));
  return text;
}

}  // namespace tgrun::cli
