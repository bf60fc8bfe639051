#include "cli/log_following.hpp"

#include <fmt/core.h>

#include "cli/terminal/console.hpp"
#include "cli/terminal/live_panel.hpp"
#include "cli/terminal/task_view.hpp"
#include "runtime/machine/store/step_tail.hpp"

namespace tgrun::cli {
namespace {

/// Prints steps one after another, each as far as it has come.
class StepPrinter {
 public:
  StepPrinter(const RunFollower& run, std::string task, bool raw)
      : run_(&run), task_(std::move(task)), raw_(raw) {}

  Result<> print(const Attempt& attempt, const StepRecord& step) {
    if (step.dispatch <= finished_ || !has_process(step.role)) return {};
    const bool hides_output = !raw_ && is_agents_step(*run_->state().plan, step);
    if (!tail_) {
      print_note(fmt::format("== attempt {}, {} {}\n", attempt.number, name_of(step.role),
                             step.check->run.empty() ? step.id() : step.check->run));
      tail_ = StepTail{run_->folder().step_files(task_, step.dispatch, step.role), !hides_output, !raw_};
    }
    const auto print = [&](std::string_view text) {
      print_data(text);
      is_in_a_line_ = !text.ends_with('\n');
    };
    TGRUN_TRY(tail_->read_on(step.ended.has_value(), print));
    if (!step.ended) return {};
    if (const auto said = unfiled_output(step, tail_->files); !said.empty() && !hides_output) print(said);
    if (std::exchange(is_in_a_line_, false)) print_data("\n");
    if (hides_output) print_result(indented(step.result->output, ""));
    print_note(fmt::format("== {}\n", describe_outcome(step)));
    finished_ = step.dispatch;
    tail_.reset();
    return {};
  }

 private:
  const RunFollower* run_;
  std::string task_;
  bool raw_;
  DispatchId finished_{};
  std::optional<StepTail> tail_;
  bool is_in_a_line_ = false;
};

}  // namespace

Result<> follow_logs(const RunFolder& folder, const std::string& task,
                     std::optional<std::uint32_t> only_attempt, bool raw) {
  RunFollower run(folder);
  StepPrinter printer(run, task, raw);
  for (; output_is_whole(); wait_to_poll(run.state())) {
    TGRUN_TRY(run.catch_up());
    const TaskIndex index = TGRUN_TRY(run.state().find_task(task));
    const auto& attempts = run.state().tasks[index].attempts;
    for (const Attempt& attempt : attempts) {
      if (only_attempt.value_or(attempt.number) != attempt.number) continue;
      for (const StepRecord& step : attempt.steps) TGRUN_TRY(printer.print(attempt, step));
    }
    if (!run.is_held() || has_ended(run.state().graph.status(index)) ||
        (only_attempt && attempts.size() > *only_attempt))
      break;
  }
  return {};
}

}  // namespace tgrun::cli
