#pragma once

#include "runtime/attempt/prompts/question.hpp"
#include "runtime/attempt/steps/briefing.hpp"
#include "runtime/attempt/steps/worker_step.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/base/text/redactor.hpp"
#include "runtime/machine/store/reports.hpp"

namespace tgrun {

/// Does a task's work, by its command or by a worker, and keeps the report for its dependants.
class ExecutorStep final : public WorkerStep {
 public:
  using WorkerStep::WorkerStep;

  Result<Start> prepare(const StopTokens& stop) override {
    stop_ = stop;
    TGRUN_TRY(enter(stop));
    // If earlier work broke the setup, this attempt is the chance to mend it.
    if (setup_failure() && order().step.commit == order().base) return bad_input(describe_setup_failure());
    if (order().is_supplied)
      return TGRUN_TRY(process({"/bin/echo", "A person supplied this work as a commit."}));
    if (!order().submitted.empty()) return pass_submission_on();
    if (order().spec().prompt.empty()) return TGRUN_TRY(process(shell_command(order().spec().run)));
    Briefing briefing = TGRUN_TRY(gather_briefing(order(), setting().folder, site()));
    if (auto told = add_lore(order(), setting(), briefing)) announce(std::move(*told));
    return start_worker(executor_prompt, std::move(briefing));
  }

  Result<StepEnd> conclude(const ProcessResult& process) override {
    StepEnd end = TGRUN_TRY(WorkerStep::conclude(process));
    log_own_changes(end, stop_);
    return end;
  }

 private:
  Result<Start> pass_submission_on() {
    const std::string report = Redactor(setting().precautions->redacted()).whole(order().submitted);
    TGRUN_TRY(write_log(files().output, report));
    TGRUN_TRY(write_report(setting().folder, order().spec().id, report));
    return leave({.output = excerpt(report, event_excerpt_bytes)});
  }

  /// Enough to hold the longest question.
  [[nodiscard]] Result<std::string> end_of_output(const StepResult& result) const {
    constexpr std::size_t max_bytes = 200'000;
    return result.output.empty() ? "" : read_excerpt(files().output, max_bytes);
  }

  Result<> take_reply(const std::optional<std::string>& report, StepResult& result) override {
    if (const Transcript* said = transcript();
        said != nullptr && !result.exit.timed_out && !result.exit.signal) {
      result.question = tidy_question(said->question);
      if (result.question.empty())
        result.question = parse_question(report ? *report : TGRUN_TRY(end_of_output(result)));
    }
    const std::string& task = order().spec().id;
    return report ? write_report(setting().folder, task, *report)
                  : link_report(setting().folder, task, files().output);
  }

  StopTokens stop_;
};

}  // namespace tgrun
