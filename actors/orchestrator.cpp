#include "actors/orchestrator.hpp"

#include <spdlog/logger.h>

#include "runtime/attempt/steps/item_reports.hpp"
#include "runtime/base/concurrency/guarded.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/control/decide.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/machine/store/snapshot.hpp"

namespace tgrun {
namespace {

/// A larger run gets a snapshot only at its start and its end: this actor would have to hold one whole.
constexpr std::size_t max_tasks_for_snapshots = 20'000;

}  // namespace

Orchestrator::Orchestrator(caf::actor_config& config, std::shared_ptr<RunContext> run, RunState state,
                           RunPolicy policy)
    : Actor(config), run_(std::move(run)), clock_(run_->services->run_clock) {
  run_->share.emplace(*run_->worker_limit, [self = self()] { tell(self, WorkerFreed{}); });
  state_ = std::make_shared<control::State>(std::move(state), std::move(policy), *run_->share);
}

Orchestrator::behavior_type Orchestrator::make_behavior() {
  on_down(std::bind_front(&Orchestrator::on_death, this));
  journal_ = spawn<Journal, caf::monitored>(run_, JournalClient(self()));
  lander_ = spawn<Lander, caf::monitored>(step_context(run_));
  on_cancel_.emplace(run_->link().cancel.get_token(), [self = self()] { tell(self, Cancel{}); });
  take(control::Begin{});
  return {[this](StepReport& report) { take(std::move(report)); },
          [this](NewsReport& report) { take(std::move(report)); },
          [this](WakeDue due) { take(due); },
          [this](WorkerFreed freed) { take(freed); },
          [this](Written written) { take(written); },
          [this](Synced synced) { take(synced); },
          [this](LogFailed& failure) { take(std::move(failure)); },
          [this](LogClosed closed) { take(closed); },
          [this](RebuildReport& report) { take(std::move(report)); },
          [this](ListReport& report) { take(std::move(report)); },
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
          }};
}

void Orchestrator::on_exit() {
  on_cancel_.reset();
  state_->scheduler.settle(false);
  for (const auto& [index, task] : tasks_) dismiss(task);
  dismiss(journal_);
  dismiss(lander_);
  tasks_.clear();
  answers_.clear();
  journal_ = nullptr;
  lander_ = nullptr;
  state_.reset();
  run_.reset();
}

void Orchestrator::take(control::Input input) {
  for (control::Command& command : control::decide(*state_, std::move(input), clock_()))
    std::visit([this](auto& what) { carry_out(std::move(what)); }, command);
}

void Orchestrator::on_death(caf::actor_id actor, const caf::error& reason) {
  if (actor == journal_.id() || actor == lander_.id()) {
    const std::string who = actor == journal_.id() ? "journal" : "lander";
    take(LogFailed{cannot_go_on("internal error: the run's " + who + " crashed").error()});
  } else if (const auto known = task_of_actor_.extract(actor)) {
    tasks_.erase(known.mapped());
    take(control::TaskDown{known.mapped(), static_cast<bool>(reason)});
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
  const TaskHandle task =
      spawn<Task, caf::monitored + caf::lazy_init>(step_context(run_), lander_, TaskOwner(self()));
  tasks_[command.task] = task;
  task_of_actor_[task.id()] = command.task;
}

void Orchestrator::carry_out(control::OrderStep command) {
  const StepRecord* step = state_->step_of(command.task);
  run_->logger->debug("task {}: {} starts as {}", state_->run().graph.id(command.task), name_of(step->role),
                      step->id());
  tell(tasks_.at(command.task), std::move(command.order));
}

void Orchestrator::carry_out(control::RetireTask command) {
  const TaskHandle task = std::move(tasks_.extract(command.task).mapped());
  task_of_actor_.erase(task.id());
  demonitor(task.address());
  dismiss(task);
}

void Orchestrator::carry_out(control::StopTasks /*command*/) {
  run_->logger->info("stopping {} running tasks", tasks_.size());
  for (const auto& [index, task] : tasks_) dismiss(task);
}

void Orchestrator::carry_out(const control::AnswerSteering& command) {
  const auto asker = answers_.extract(command.ticket);
  if (command.answer) asker.mapped()(*command.answer);
}

void Orchestrator::carry_out(ListOrder order) {
  run_->steps.brief->post([self = self(), context = step_context(run_), order = std::move(order)] {
    tell(self, ListReport{order, guarded([&] { return read_list(order, *context->reports); })});
  });
}

void Orchestrator::carry_out(control::EndLog command) {
  tell(journal_, CloseLog{std::move(command.events), [state = state_, folder = run_->steps.folder] {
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
    run_->completion->outcome = RunReport(end, run_->steps.folder.root(), run_->link().storage);
    remember(run_, end);
  }
  quit();
}

}  // namespace tgrun
