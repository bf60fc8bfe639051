#pragma once

#include <list>

#include "runtime/attempt/prompts/prompts.hpp"
#include "runtime/attempt/steps/callback_tool_server.hpp"
#include "runtime/attempt/steps/cli_state.hpp"
#include "runtime/attempt/steps/command_runner.hpp"
#include "runtime/attempt/steps/held_calls.hpp"
#include "runtime/attempt/steps/worker_watch.hpp"
#include "runtime/base/io/temporary_file.hpp"

namespace tgrun {

/// Gives an executor's or a reviewer's prompt to whoever the worker is: a process, or a callback.
[[nodiscard]] Result<std::unique_ptr<Runner>> ask_worker(
    const Step& step, const WorkerChoice& worker, Briefing briefing,
    const std::function<std::string(const Briefing&)>& prompt_for);

/// A worker that is a process: equips it, follows its output, and hears its reply.
class WorkerRunner final : public Runner {
 public:
  WorkerRunner(const Step& step, WorkerChoice choice, std::unique_ptr<Worker> worker)
      : step_(&step), choice_(std::move(choice)), worker_(std::move(worker)) {}

  [[nodiscard]] Result<> prepare(const std::string& prompt);

  void start(const StopTokens& stop, Listener listener) override {
    command_->start(stop, std::move(listener));
  }
  [[nodiscard]] bool needs_watching() const override { return true; }
  Result<Observation> look(const Updates& updates) override;
  Result<Reply> finish(const ProcessResult& process) override;
  [[nodiscard]] std::optional<Usage> usage() const override;

 private:
  [[nodiscard]] bool eludes_budget() const;
  [[nodiscard]] Path session() const;
  [[nodiscard]] Result<CommandLine> equip(Environment& environment, Sandbox* sandbox);
  [[nodiscard]] Result<> serve_callback_tools(const Assignment& assignment);
  [[nodiscard]] Result<> hold_calls(Assignment& assignment);
  [[nodiscard]] std::optional<Fault> fault_of(bool was_stopped, const Completed& completed) const;
  [[nodiscard]] bool broke_down_after_asking(bool was_stopped) const;

  const Step* step_;
  WorkerChoice choice_;
  std::unique_ptr<Worker> worker_;
  std::optional<CommandRunner> command_;
  std::optional<WorkerWatch> watch_;
  std::optional<TemporaryFile> folder_;
  std::optional<TemporaryFile> decisions_;
  std::optional<CliState> cli_state_;
  std::optional<HeldCalls> held_calls_;
  std::list<CallbackToolServer> tool_servers_;
  bool is_queued_ = false;
  bool is_overdue_ = false;
};

}  // namespace tgrun
