#pragma once

#include "runtime/context/prompts.hpp"
#include "runtime/steps/process_step.hpp"
#include "runtime/workers/worker.hpp"

namespace tgrun {

/// What executing and reviewing share: briefing a worker, and hearing its reply.
class WorkerStep : public ProcessStep {
 public:
  using ProcessStep::ProcessStep;

  Result<StepEnd> conclude(const ProcessResult& process) final;

 protected:
  /// The dependencies' reports and the context files.
  [[nodiscard]] Result<Briefing> gather_briefing() const;

  [[nodiscard]] Result<Start> start_worker(std::string_view prompt);

  /// The role's own use of the whole reply: `report`, or with none the output file.
  [[nodiscard]] virtual Result<> take_reply(const std::optional<std::string>& report, StepResult& result) = 0;

 private:
  std::unique_ptr<Worker> worker_;
};

}  // namespace tgrun
