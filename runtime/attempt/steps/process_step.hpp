#pragma once

#include <optional>

#include "runtime/attempt/prompts/prompts.hpp"
#include "runtime/attempt/steps/step.hpp"
#include "runtime/attempt/workers/worker.hpp"

namespace tgrun {

inline constexpr std::size_t max_diff_bytes = 100'000;

/// A step that runs a command or a worker at a site of the workspace, in the sandbox where that applies.
class ProcessStep : public Step {
 public:
  ProcessStep(StepOrder order, const StepSetting& setting);

  [[nodiscard]] bool is_quick() const override;
  void clean_up() override;

 protected:
  [[nodiscard]] const StepFiles& files() const { return files_; }
  [[nodiscard]] const Site& site() const { return site_; }

  /// Takes a site, and runs the plan's setup there if it is due.
  [[nodiscard]] Result<> enter(const StopTokens& stop);
  [[nodiscard]] const std::optional<StepResult>& setup_failure() const { return setup_failure_; }
  [[nodiscard]] std::string describe_setup_failure() const;

  /// A process at the site, with the step's variables, files and time-out.
  [[nodiscard]] Result<ProcessSpec> process(const CommandLine& line);

  /// The same for a worker, whose command line comes with changes to its environment and any sandbox.
  using Starter = std::function<Result<CommandLine>(Environment&, Sandbox*)>;
  [[nodiscard]] Result<ProcessSpec> process(const WorkerSpec& worker, const Starter& start);

  /// The exit, and excerpts of what was printed.
  [[nodiscard]] Result<StepResult> read_result(const ProcessResult& process) const;

  /// Gives the site back, and ends the step.
  [[nodiscard]] Result<StepEnd> leave(StepResult result);

  [[nodiscard]] Result<> write_log(const Path& file, std::string_view text) const;

  /// Keeps an excerpt of the work's diff with the step's logs, and hands the whole patch to `read`.
  [[nodiscard]] Result<> log_changes(const StepOrder& order, const StopTokens& stop,
                                     const std::function<Result<>(const Path& patch)>& read = {}) const;

  /// For a reviewer: the diff and what to look at in it, or why there is none.
  void add_changes(Briefing& briefing, const StopTokens& stop) const;
  /// For an executor that has finished. Its diff is for people, who want it most where a red gate keeps the
  /// work from its reviewer.
  void log_own_changes(const StepEnd& end, const StopTokens& stop) const;

 private:
  enum class Purpose : std::uint8_t { step, setup };

  [[nodiscard]] Result<ProcessSpec> build(const Starter& start, const WorkerSpec* worker, Purpose purpose);
  [[nodiscard]] ClusterJob cluster_job(bool is_setup) const;
  [[nodiscard]] Result<bool> run_setup(const StopTokens& stop);

  StepFiles files_;
  Site site_;
  bool holds_site_ = false;
  bool is_sandboxed_;
  std::optional<StepResult> setup_failure_;
};

}  // namespace tgrun
