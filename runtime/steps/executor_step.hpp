#pragma once

#include "runtime/steps/worker_step.hpp"
#include "runtime/store/reports.hpp"
#include "runtime/text/excerpt.hpp"
#include "runtime/text/redactor.hpp"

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
    Briefing briefing = TGRUN_TRY(gather_briefing());
    if (setting().lore) add_lore(briefing);
    return start_worker(executor_prompt(order(), briefing));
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
  Result<Start> pass_submission_on() {
    const std::string report = Redactor(setting().precautions->redacted()).whole(order().submitted);
    TGRUN_TRY(write_log(files().output, report));
    TGRUN_TRY(write_report(setting().folder, order().spec().id, report));
    return leave({.output = excerpt(report, event_excerpt_bytes)});
  }

  void add_lore(Briefing& briefing) {
    setting().lore->add_to(briefing, order().spec());
    StepBriefed told{.dispatch = dispatch(), .recalled = briefing.recalled};
    for (const Skill& skill : briefing.skills) told.skills.push_back(skill.name);
    if (!told.skills.empty() || !told.recalled.empty()) announce(std::move(told));
  }

  Result<> take_reply(const std::optional<std::string>& report, StepResult& /*result*/) override {
    const std::string& task = order().spec().id;
    return report ? write_report(setting().folder, task, *report)
                  : link_report(setting().folder, task, files().output);
  }

  StopTokens stop_;
};

}  // namespace tgrun
