#pragma once

#include <map>
#include <optional>
#include <stop_token>

#include "actors/journal.hpp"
#include "actors/task.hpp"
#include "runtime/core/control/state.hpp"

namespace tgrun {

using OrchestratorHandle = Takes<StepReport, NewsReport, WakeDue, WorkerFreed, Written, Synced, LogFailed,
                                 LogClosed, Cancel, Steer, SnapshotDue, RebuildReport, ListReport>;

/// Drives one run, and decides nothing: it hands each message to `control::decide`, and carries out the
/// commands that come back.
class Orchestrator final : public Actor<OrchestratorHandle> {
 public:
  Orchestrator(caf::actor_config& config, std::shared_ptr<RunContext> run, RunState state, RunPolicy policy);

  [[nodiscard]] const char* name() const override { return "orchestrator"; }
  behavior_type make_behavior() override;
  void on_exit() override;

 private:
  void take(control::Input input);
  void on_death(caf::actor_id actor, const caf::error& reason);

  void carry_out(Append batch);
  void carry_out(control::SpawnTask command);
  void carry_out(control::OrderStep command);
  void carry_out(control::CutStepShort command) { tell(tasks_.at(command.task), CutShort{}); }
  void carry_out(const control::PassOnDecision& command) { tell(tasks_.at(command.task), command.decided); }
  void carry_out(control::RetireTask command);
  void carry_out(control::StopTasks command);
  void carry_out(const control::AnswerSteering& command);
  void carry_out(control::WakeAfter command) { remind(command.delay, WakeDue{}); }
  void carry_out(RebuildOrder order) { tell(lander_, RebuildRequest{std::move(order), self()}); }
  void carry_out(ListOrder order);
  void carry_out(control::EndLog command);
  void carry_out(const control::Finish& command);

  std::shared_ptr<RunContext> run_;
  Clock clock_;
  std::shared_ptr<control::State>
      state_;  ///< Shared only with the last snapshot, once nothing more is recorded.
  JournalHandle journal_;
  LanderHandle lander_;
  std::optional<std::stop_callback<std::function<void()>>> on_cancel_;
  std::map<TaskIndex, TaskHandle> tasks_;
  std::map<caf::actor_id, TaskIndex> task_of_actor_;
  std::map<control::Ticket, Answer> answers_;
  std::uint64_t tickets_ = 0;
  bool snapshot_due_ = false;
};

}  // namespace tgrun
