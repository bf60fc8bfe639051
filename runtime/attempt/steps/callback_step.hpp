#pragma once

#include <chrono>
#include <mutex>

#include "runtime/attempt/steps/process_step.hpp"

namespace tgrun {

/// The facts that every callback of the step is given.
[[nodiscard]] Job job_for(const StepOrder& order, const RunFolder& folder, const Site& site);

/// An executor, a gate or a reviewer that is the embedding program's own code.
class CallbackStep final : public ProcessStep {
 public:
  using ProcessStep::ProcessStep;

  Result<Start> prepare(const StopTokens& stop) override;
  Result<bool> look() override;
  [[nodiscard]] std::optional<Usage> usage() const override;
  Result<StepEnd> conclude(const ProcessResult& process) override;
  Result<StepEnd> conclude_stopped(const ProcessResult& process) override;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] Result<> brief();
  [[nodiscard]] Result<std::string> call();
  [[nodiscard]] bool is_overdue() const {
    return order().timeout && Clock::now() - started_ > *order().timeout;
  }

  StopTokens stop_;
  Job job_;
  Clock::time_point started_;
  Result<std::string> said_;
  std::optional<Verdict> verdict_;
  mutable std::mutex usage_mutex_;
  std::optional<Usage> usage_;
};

}  // namespace tgrun
