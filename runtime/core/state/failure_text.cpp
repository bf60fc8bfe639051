#include "runtime/core/state/failure_text.hpp"

#include <cstring>

#include <fmt/format.h>

#include "runtime/base/text/excerpt.hpp"

namespace tgrun {

namespace {

constexpr std::size_t max_quote_bytes = 300;
constexpr std::string_view start_of_failed_setup = "the setup `";
constexpr std::string_view start_of_failed_service = "the service ";

std::string describe_check(const StepRecord& step) {
  std::string text = name_check(step);
  if (step.expects_red && step.role == Role::gate) {
    return text + " has to be red after this work, through a test that fails, but it " +
           (step.result->succeeded() ? "passes" : describe_end(*step.result));
  }
  text += ' ' + describe_end(*step.result);
  if (step.role == Role::landing_gate) text += ", with the work merged onto what other tasks have landed";
  if (!step.check->holdout.empty() && !step.check->expect.empty())
    text += "; it expects: " + step.check->expect;
  return text;
}

std::string describe_step(const StepRecord& step) {
  const StepResult& result = *step.result;
  if (step.lost) return result.failure;
  if (is_check(step.role)) return describe_check(step);
  if (step.role == Role::merge) return result.failure;
  if (result.survey && result.survey->is_empty)
    return "it changed no file, so its checks are not red through its work";
  if (result.survey && !result.survey->tampering.empty()) return result.survey->tampering;
  if (result.survey)
    return "it is to write tests, but changed how they are run, in " + list_paths(result.survey->files);
  if (result.is_unfit && !step.worker.empty())
    return fmt::format("the work of {} was not accepted: {}", step.worker, result.failure);
  if (step.role != Role::reviewer) {
    return fmt::format("the {} {}", step.worker.empty() ? "command" : "worker " + step.worker,
                       describe_end(result));
  }
  if (!result.verdict || (result.verdict->evidence.empty() && !result.failure.empty())) {
    return fmt::format("the reviewer {} {}", step.worker, describe_review_end(result));
  }
  const std::string evidence = headline(result.verdict->evidence, max_quote_bytes);
  return fmt::format("the reviewer {} said FAIL{}{}", step.worker, evidence.empty() ? "" : ": ", evidence);
}

}  // namespace

// The executor is told this too, so it says nothing of a hold-out check.
std::string name_check(const StepRecord& step) {
  if (step.check->is_trial && step.check->run.starts_with("type "))
    return "the search for the plan's programs";
  const std::string name = step.check->holdout.empty()
                               ? fmt::format("the check `{}`", headline(step.check->run, max_quote_bytes))
                               : "a hold-out check";
  return step.owner->empty() ? name : name + " of task " + *step.owner;
}

std::string describe_end(const StepResult& result) {
  if (result.exit.timed_out) return "timed out";
  if (!result.failure.empty()) return "failed: " + result.failure;
  if (!result.exit.signal) return fmt::format("exited with status {}", result.exit.code);
  const char* name = ::sigabbrev_np(*result.exit.signal);
  return name == nullptr ? fmt::format("was killed by signal {}", *result.exit.signal)
                         : fmt::format("was killed by SIG{}", name);
}

std::string describe_failed_setup(std::string_view script, const StepResult& setup) {
  constexpr std::size_t max_script_bytes = 100;
  return fmt::format("{}{}` {}", start_of_failed_setup, headline(script, max_script_bytes),
                     describe_end(setup));
}

bool has_failed_in_setup(const StepResult& result) {
  return result.failure.starts_with(start_of_failed_setup);
}

std::string describe_failed_service(std::string_view name, std::string_view cause) {
  return fmt::format("{}{} did not start: {}", start_of_failed_service, name,
                     headline(cause, max_quote_bytes));
}

bool has_failed_in_service(const StepResult& result) {
  return result.failure.starts_with(start_of_failed_service);
}

std::string describe_review_end(const StepResult& result) {
  if (!result.succeeded()) return describe_end(result);
  const bool is_bare = trim(result.output).ends_with("VERDICT: PASS");
  return is_bare ? "gave no clear verdict, as its PASS has no evidence" : "gave no clear verdict";
}

std::string with_advice(std::string failure, const std::string& advice) {
  if (!advice.empty()) failure.append(failure.ends_with('.') ? " " : ". ").append(advice);
  return failure;
}

std::string describe_failure(const StepRecord& step) {
  return with_advice(describe_step(step), step.result->advice);
}

std::string describe_red_on_own_work(const StepRecord& check) {
  return with_advice(
      fmt::format(
          "it could not land: {} {}, now also on the very tree on which it had passed. So the cause lies "
          "outside the work, which is kept. Mend that, and a resume lands it with no new attempt",
          name_check(check), describe_end(*check.result)),
      check.result->advice);
}

std::string describe_obstacle(const StepRecord& check) {
  return with_advice(
      describe_failure(check),
      "A further attempt would meet that too, so none was paid for. The work is "
      "kept, and a resume checks it again. To have the executor work around it, use `tgrun retry` with "
      "--note");
}

std::string describe_flaky(const Check& check) {
  return name_check({.check = check}) + " is flaky: it was both red and green on the same tree";
}

std::string printed_by(const StepRecord& step) {
  const std::string& output = step.result->output;
  const bool needs_break = !output.empty() && !output.ends_with('\n') && !step.result->errors.empty();
  return output + (needs_break ? "\n" : "") + step.result->errors;
}

std::string feedback_from(const Attempt& failed) {
  std::string text = fmt::format("Attempt {} failed: {}\n", failed.number, failed.failure);
  const auto& culprits = failed.details->culprits;
  for (const StepRecord& step : culprits) {
    const bool is_review = step.role == Role::reviewer;
    const std::string printed = is_review ? step.result->output : printed_by(step);
    if (printed.empty()) continue;
    std::string source = is_review ? "The review" : "Its output";
    if (culprits.size() > 1)
      source = is_review ? "The review of " + step.worker : "The output of " + name_check(step);
    text += fmt::format("\n{}:\n{}{}", source, printed, printed.ends_with('\n') ? "" : "\n");
  }
  if (failed.is_sent_back && culprits.size() == 1 && culprits.front().owner->empty())
    return text + "\nFit the work to the files as they are now. If the task cannot be done on them, ask.\n";
  if (failed.is_sent_back)
    return text +
           "\nThat has to pass from now on, beside this task's own checks. If the task cannot be done so, "
           "ask.\n";
  if (failed.details->doubt.empty()) return text;
  text +=
      "\nThe tests, the scripts that run them and the runner's settings are the yardstick of this work. You "
      "may add "
      "tests, but each old one has to run, and to pass as it was. Undo what gets around them, and mend the "
      "code instead. If the task itself demands "
      "the change, keep it and say why in your report, or ask.\n";
  if (failed.base().empty()) return text;
  return text +
         fmt::format(
             "Delete a file that you added, and get a changed one back with `git checkout {} -- FILE`.\n",
             failed.base());
}

std::string describe_cause(const RunState& state, TaskIndex task) {
  const std::string& cause = state.tasks[task].cause;
  if (state.is_set_aside(task)) {
    if (state.spec(task).is_unlisted()) return "it is not in the list any more";
    const std::string_view how = state.is_dropped(task) ? "dropped" : "skipped";
    return cause == state.graph.id(task) ? fmt::format("a person {} it", how)
                                         : fmt::format("{} was {}", cause, how);
  }
  return state.graph.status(task) == TaskStatus::blocked ? cause + " failed" : cause;
}

}  // namespace tgrun
