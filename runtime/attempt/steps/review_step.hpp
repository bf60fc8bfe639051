#pragma once

#include "runtime/attempt/steps/worker_step.hpp"

namespace tgrun {

/// Asks a fresh worker for a verdict on the work.
class ReviewStep final : public WorkerStep {
 public:
  using WorkerStep::WorkerStep;

  Result<Start> prepare(const StopTokens& stop) override;

 private:
  Result<> take_reply(const std::optional<std::string>& report, StepResult& result) override;
  [[nodiscard]] std::string tool_log() const;
};

}  // namespace tgrun
