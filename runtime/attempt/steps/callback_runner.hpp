#pragma once

#include <chrono>

#include "runtime/attempt/prompts/prompts.hpp"
#include "runtime/attempt/steps/step.hpp"

namespace tgrun {

/// The facts that every callback of the step is given.
[[nodiscard]] Job job_for(const Step& step);

/// Calls the embedding program's own code, on the thread that starts it.
class CallbackRunner final : public Runner {
 public:
  /// `name` is the callback's, among those for the step's role.
  CallbackRunner(const Step& step, std::string name, Briefing briefing, std::string prompt = {});

  void start(const StopTokens& stop, Listener listener) override;
  [[nodiscard]] bool needs_watching() const override { return true; }
  Result<Observation> look(const Updates& /*updates*/) override {
    return Observation{.must_end = is_overdue()};
  }
  Result<Reply> finish(const ProcessResult& process) override;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] Result<std::string> call();
  [[nodiscard]] bool is_overdue() const;

  const Step* step_;
  std::string name_;
  Job job_;
  Clock::time_point started_ = Clock::now();
  Result<std::string> said_;
  std::optional<Outcome> outcome_;
};

}  // namespace tgrun
