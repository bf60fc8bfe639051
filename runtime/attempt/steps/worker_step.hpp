#pragma once

#include <list>

#include "runtime/attempt/prompts/prompts.hpp"
#include "runtime/attempt/steps/callback_tool_server.hpp"
#include "runtime/attempt/steps/cli_state.hpp"
#include "runtime/attempt/steps/held_calls.hpp"
#include "runtime/attempt/steps/process_step.hpp"
#include "runtime/attempt/steps/worker_watch.hpp"
#include "runtime/attempt/workers/worker.hpp"
#include "runtime/base/io/temporary_file.hpp"

namespace tgrun {

/// What executing and reviewing share: briefing a worker, and hearing its reply.
class WorkerStep : public ProcessStep {
 public:
  using ProcessStep::ProcessStep;

  Result<bool> look() final;
  void note_start() final;
  Result<> hear(const CallDecided& decided) final { return desk_ ? desk_->hear(decided) : Result<>(); }
  [[nodiscard]] std::optional<Usage> usage() const final;
  Result<StepEnd> conclude(const ProcessResult& process) override;
  Result<StepEnd> conclude_stopped(const ProcessResult& process) final;
  void clean_up() final;

 protected:
  using Prompter = std::string (*)(const StepOrder&, const Briefing&);
  [[nodiscard]] Result<Start> start_worker(Prompter prompt_for, Briefing briefing);

  /// What its worker has said. Null for a step that is a plain command.
  [[nodiscard]] const Transcript* transcript() const { return watch_ ? &worker_->transcript() : nullptr; }

  /// The role's own use of the whole reply: `report`, or with none the output file.
  [[nodiscard]] virtual Result<> take_reply(const std::optional<std::string>& report, StepResult& result) = 0;

 private:
  [[nodiscard]] bool eludes_budget() const;
  [[nodiscard]] Path session() const;
  [[nodiscard]] Result<CommandLine> equip(Environment& environment, Sandbox* sandbox);
  [[nodiscard]] Result<> open_tool_desks(const Assignment& assignment);
  [[nodiscard]] Result<> open_desk(Assignment& assignment);
  [[nodiscard]] std::optional<Fault> fault_of(const ProcessResult& process, const StepResult& result) const;

  std::unique_ptr<Worker> worker_;
  std::optional<WorkerWatch> watch_;
  std::optional<TemporaryFile> folder_;
  std::optional<CliState> cli_state_;
  std::optional<TemporaryFile> decisions_;
  std::optional<HeldCalls> desk_;
  std::list<CallbackToolServer> tool_desks_;
  bool is_queued_ = false;
  bool is_overdue_ = false;
};

}  // namespace tgrun
