#pragma once

#include "runtime/steps/worker_step.hpp"
#include "runtime/store/reports.hpp"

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
    if (order().spec().prompt.empty()) return TGRUN_TRY(process(shell_command(order().spec().run)));
    return start_worker(executor_prompt(order(), TGRUN_TRY(gather_briefing())));
  }

  /// The diff is for people, who want it most where a red gate keeps the work from its reviewer.
  Result<StepEnd> conclude(const ProcessResult& process) override {
    StepEnd end = TGRUN_TRY(WorkerStep::conclude(process));
    const auto* done = std::get_if<StepFinished>(&end);
    if (done == nullptr || order().first_checkpoint.empty()) return end;
    StepOrder with_work = order();
    with_work.step.commit = done->result.commit;
    std::ignore = log_changes(with_work, stop_);
    return end;
  }

 private:
  Result<> take_reply(const std::optional<std::string>& report, StepResult& /*result*/) override {
    const std::string& task = order().spec().id;
    return report ? write_report(setting().folder, task, *report)
                  : link_report(setting().folder, task, files().output);
  }

  StopTokens stop_;
};

}  // namespace tgrun
