#include "actors/orchestrator.hpp"

#include <spdlog/logger.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/control/decide.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/store/snapshot.hpp"

namespace tgrun {
namespace {

/// A larger run gets a snapshot only at its start and its end: this actor would have to hold one whole.
constexpr std::size_t max_tasks_for_snapshots = 20'000;

bool is_watched(const StepRecord* step) {
  return step != nullptr && (!step->worker.empty() || step->check->is_callback);
}

}  // namespace

Orchestrator::Orchestrator(caf::actor_config& config, std::shared_ptr<RunContext> run, RunState state,
                           RunPolicy policy)
    : Actor(config), run_(std::move(run)) {
  run_->share.emplace(*run_->worker_limit, [self = self()] { tell(self, WorkerFreed{}); });
  state_ = std::make_shared<control::State>(std::move(state), std::move(policy), *run_->share);
}

Orchestrator::behavior_type Orchestrator::make_behavior() {
  on_down([this](caf::actor_id actor) { on_death(actor); });
  journal_ = spawn<Journal, caf::monitored>(run_, JournalClient(self()));
  on_cancel_.emplace(run_->link().cancel.get_token(), [self = self()] { tell(self, Cancel{}); });
  take(control::Begin{});
  return {[this](StepReport& report) { take(std::move(report)); },
          [this](NewsReport& report) { take(std::move(report)); },
          [this](WakeDue due) { take(due); },
          [this](WorkerFreed freed) { take(freed); },
          [this](TaskSettled settled) { on_settled(settled.task); },
          [this](Written written) { take(written); },
          [this](Synced synced) { take(synced); },
          [this](LogFailed& failure) { take(std::move(failure)); },
          [this](LogClosed closed) { take(closed); },
          [this](Cancel /*cancel*/) {
            const int signal = run_->link().signal;
            take(control::CancelRun{signal == 0 ? std::nullopt : std::optional(signal)});
          },
          [this](Steer& steer) {
            const control::Ticket ticket{++tickets_};
            answers_[ticket] = std::move(steer.answer);
            take(control::SteeringRequest{ticket, std::move(steer.steering), steer.has_sandbox});
          },
          [this](SnapshotDue /*due*/) {
            snapshot_due_ = false;
            if (state_->log == control::LogPhase::open)
              tell(journal_, WriteSnapshot{status_json(state_->run())});
          },
          [this](LookDue /*due*/) { on_look_due(); }};
}

void Orchestrator::on_exit() {
  on_cancel_.reset();
  state_->scheduler.settle(false);
  for (const auto& [index, task] : tasks_) dismiss(task.actor);
  dismiss(journal_);
  tasks_.clear();
  answers_.clear();
  journal_ = nullptr;
  state_.reset();
  run_.reset();
}

void Orchestrator::take(control::Input input) {
  for (control::Command& command : control::decide(*state_, std::move(input), run_->services->run_clock()))
    std::visit([this](auto& what) { carry_out(std::move(what)); }, command);
}

void Orchestrator::on_death(caf::actor_id actor) {
  if (actor == journal_.id()) {
    take(LogFailed{cannot_go_on("internal error: the run's journal crashed").error()});
  } else if (const auto known = task_of_actor_.extract(actor)) {
    tasks_.at(known.mapped()).scope.reset();
  }
}

/// A task counts as down only now, so that a step never runs beside the remains of its last dispatch.
void Orchestrator::on_settled(TaskIndex task) {
  if (!tasks_.contains(task) || !tasks_.at(task).remains.expired()) return;
  tasks_.erase(task);
  if (!state_->is_stopping()) run_->logger->warn("an actor of task {} crashed", state_->run().graph.id(task));
  take(control::TaskDown{task});
}

/// One timer serves all steps, since a timer for each would cost more than a callback does.
void Orchestrator::look_soon() {
  constexpr Duration interval{100};
  if (!std::exchange(look_due_, true)) remind(interval, LookDue{});
}

void Orchestrator::on_look_due() {
  look_due_ = false;
  for (const auto& [index, task] : tasks_) {
    if (!is_watched(state_->step_of(index)) || state_->is_stopping()) continue;
    tell(task.actor, LookDue{});
    look_soon();
  }
}

void Orchestrator::carry_out(Append batch) {
  tell(journal_, std::move(batch));
  const std::size_t size = state_->run().tasks.size();
  if (snapshot_due_ || size > max_tasks_for_snapshots) return;
  snapshot_due_ = true;
  remind(Duration(500 + (2 * size)), SnapshotDue{});  // A snapshot costs time for each task.
}

void Orchestrator::carry_out(control::SpawnTask command) {
  Child& task = tasks_[command.task];
  task.remains = task.scope = std::make_shared<TaskScope>(
      run_, [self = self(), command] { tell(self, TaskSettled{command.task}); },
      [self = self(), command](StepNews news) { tell(self, NewsReport{command.task, std::move(news)}); });
  task.actor = spawn<TaskActor, caf::monitored>(task.remains, ReportTaker(self()));
  task_of_actor_[task.actor.id()] = command.task;
}

void Orchestrator::carry_out(control::OrderStep command) {
  const StepRecord* step = state_->step_of(command.task);
  run_->logger->debug("task {}: {} starts as {}", state_->run().graph.id(command.task), name_of(step->role),
                      step->id());
  if (is_watched(step)) look_soon();
  tell(tasks_.at(command.task).actor, std::move(command.order));
}

void Orchestrator::carry_out(control::RetireTask command) {
  const Child task = std::move(tasks_.extract(command.task).mapped());
  if (task.scope) task.scope->end_silently();
  task_of_actor_.erase(task.actor.id());
  demonitor(task.actor.address());
  dismiss(task.actor);
}

void Orchestrator::carry_out(control::StopTasks /*command*/) {
  run_->logger->info("stopping {} running tasks", tasks_.size());
  for (const auto& [index, task] : tasks_) dismiss(task.actor);
}

void Orchestrator::carry_out(const control::AnswerSteering& command) {
  const auto asker = answers_.extract(command.ticket);
  if (command.answer) asker.mapped()(*command.answer);
}

void Orchestrator::carry_out(control::EndLog command) {
  tell(journal_, CloseLog{std::move(command.events), [state = state_, folder = run_->setting.folder] {
                            return write_snapshot(folder, state->run());
                          }});
}

void Orchestrator::carry_out(const control::Finish& command) {
  const RunState& state = state_->run();
  run_->logger->info("run {} ends as {}", state.id, command.error ? "interrupted" : name_of(state.status));
  if (!command.is_logged)
    notify(*run_,
           {.body = RunEnded{.cause = repair_utf8(command.error->message)}, .ts = state_->recorder.now()});
  if (command.error) {
    run_->completion->outcome = std::unexpected(*command.error);
  } else {
    const auto end = std::make_shared<const RunState>(state_->recorder.take_state());
    run_->completion->outcome = RunReport(end, run_->setting.folder.root(), run_->link().storage);
    remember(run_, end);
  }
  quit();
}

}  // namespace tgrun
