#pragma once

#include "runtime/steps/worker_step.hpp"
#include "runtime/store/reports.hpp"

namespace tgrun {

/// Does a task's work, by its command or by a worker, and keeps the report for its dependants.
class ExecutorStep final : public WorkerStep {
 public:
  using WorkerStep::WorkerStep;

  Result<Start> prepare(const StopTokens& stop) override {
    TGRUN_TRY(enter(stop));
    // If earlier work broke the setup, this attempt is the chance to mend it.
    if (setup_failure() && order().step.commit == order().base) return bad_input(describe_setup_failure());
    if (order().is_supplied)
      return TGRUN_TRY(process({"/bin/echo", "A person supplied this work as a commit."}));
    if (order().spec().prompt.empty()) return TGRUN_TRY(process(shell_command(order().spec().run)));
    return start_worker(executor_prompt(order(), TGRUN_TRY(gather_briefing())));
  }

 private:
  Result<> take_reply(const std::optional<std::string>& report, StepResult& /*result*/) override {
    const std::string& task = order().spec().id;
    return report ? write_report(setting().folder, task, *report)
                  : link_report(setting().folder, task, files().output);
  }
};

}  // namespace tgrun
