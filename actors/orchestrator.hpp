#pragma once

#include <deque>
#include <map>
#include <optional>
#include <stop_token>

#include "actors/journal.hpp"
#include "actors/steering_queue.hpp"
#include "actors/task_actor.hpp"
#include "runtime/core/state/recorder.hpp"
#include "runtime/core/state/scheduler.hpp"

namespace tgrun {

using OrchestratorHandle = Takes<StepReport, NewsReport, WakeDue, PlaceFreed, TaskSettled, Written, Synced,
                                 LogFailed, LogClosed, Cancel, Steer, SnapshotDue, LookDue>;

struct RunPolicy {
  std::uint32_t max_workers = 1;
  bool fail_fast = false;
  Forecast forecast;
};

/// Drives one run. It alone turns reports into events, and it orders no step before the step's event is in
/// the log. What happens next is decided by runtime/core/state.
class Orchestrator final : public Actor<OrchestratorHandle> {
 public:
  Orchestrator(caf::actor_config& config, std::shared_ptr<RunContext> run, RunState state, RunPolicy policy);

  [[nodiscard]] const char* name() const override { return "orchestrator"; }
  behavior_type make_behavior() override;
  void on_exit() override;

 private:
  struct ActiveTask {
    Scheduler::Grant grant;
    std::uint32_t slot = 0;
    TaskHandle actor;
    std::shared_ptr<TaskScope> scope;  ///< Null between the actor's death and TaskSettled.
  };

  /// A step that waits for the log to reach its event.
  struct HeldOrder {
    std::uint64_t seq = 0;
    StepOrder order;
  };

  [[nodiscard]] const RunState& state() const { return recorder_->state(); }
  [[nodiscard]] bool is_running(TaskIndex task, DispatchId dispatch) const;
  [[nodiscard]] bool is_stopping() const { return ending_.has_value(); }
  [[nodiscard]] bool is_recalled(TaskIndex task) const;
  [[nodiscard]] std::vector<TaskIndex> active_tasks() const;

  void on_report(StepReport report);
  void on_news(NewsReport report);
  void on_death(caf::actor_id actor);
  void on_settled(TaskIndex task);
  void on_log_failure(Error error);
  void on_snapshot_due();
  void on_look_due();
  void look_soon();
  void on_steer(Steer steer);

  void take_loss(TaskIndex task, StepLost lost);
  void take_result(TaskIndex task, StepFinished finished);
  void hold_to_budget();
  void bring_back_waiting_tasks();
  void spawn_actor(ActiveTask& task);
  void advance(TaskIndex task);
  void retire(TaskIndex task);
  [[nodiscard]] bool follow_steerings();
  [[nodiscard]] bool put_down_recalled_tasks();
  void release(std::deque<HeldOrder>& orders, std::uint64_t seq);
  bool record(std::vector<Event> events);
  void stop(RunEnded ending);
  void halt(Error error);
  void halt_on_refusal(const Error& refusal);
  void proceed();
  [[nodiscard]] bool awaits_a_provider();
  [[nodiscard]] bool awaits_its_owner() const;
  void close();
  void finish();

  std::shared_ptr<RunContext> run_;
  bool fails_fast_;
  std::shared_ptr<Recorder>
      recorder_;  ///< Shared only with the last snapshot, once nothing more is recorded.
  std::optional<Scheduler> scheduler_;
  JournalHandle journal_;
  std::optional<std::stop_callback<std::function<void()>>> on_cancel_;

  std::map<TaskIndex, ActiveTask> active_;
  std::map<caf::actor_id, TaskIndex> task_of_actor_;
  std::deque<HeldOrder> awaiting_write_;
  std::deque<HeldOrder> awaiting_sync_;  ///< Before a worker is paid or the tip moves.
  SteeringQueue steerings_;
  std::uint64_t synced_ = 0;

  std::optional<RunEnded> ending_;
  std::optional<Error> error_;
  bool log_failed_ = false;
  bool closing_ = false;
  bool snapshot_due_ = false;
  bool wake_due_ = false;
  bool look_due_ = false;
};

}  // namespace tgrun
