#include "actors/orchestrator.hpp"

#include <spdlog/logger.h>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/state/budget.hpp"
#include "runtime/core/state/fallback.hpp"
#include "runtime/core/state/next_step.hpp"
#include "runtime/core/state/order_for.hpp"
#include "runtime/core/state/status_json.hpp"
#include "runtime/core/state/steer.hpp"
#include "runtime/machine/store/snapshot.hpp"

namespace tgrun {
namespace {

/// A larger run gets a snapshot only at its start and its end: this actor would have to hold one whole.
constexpr std::size_t max_tasks_for_snapshots = 20'000;

/// A snapshot costs time for each task, so a larger run gets them more rarely.
Duration snapshot_interval(const RunState& state) {
  return Duration(500 + (2 * static_cast<Duration::rep>(state.tasks.size())));
}

Event event_of(const RunState& state, TaskIndex task, EventBody body) {
  return {std::move(body), state.graph.id(task), state.tasks[task].attempts.back().number};
}

bool is_watched(const StepRecord& step) {
  return !step.worker.empty() || step.check->is_callback;
}

bool starts_work(const Event& event) {
  const auto* step = event.as<StepStarted>();
  return event.as<AttemptStarted>() != nullptr || (step != nullptr && step->role != Role::land);
}

}  // namespace

Orchestrator::Orchestrator(caf::actor_config& config, std::shared_ptr<RunContext> run, RunState state,
                           RunPolicy policy)
    : Actor(config),
      run_(std::move(run)),
      fails_fast_(policy.fail_fast),
      recorder_(std::make_shared<Recorder>(std::move(state), run_->services->run_clock)),
      scheduler_(
          std::in_place, recorder_->state(), policy.max_workers,
          [this](std::size_t taken) { return run_->share->take(taken); }, std::move(policy.forecast)) {}

Orchestrator::behavior_type Orchestrator::make_behavior() {
  on_down([this](caf::actor_id actor) { on_death(actor); });
  journal_ = spawn<Journal, caf::monitored>(run_, JournalClient(self()));
  run_->share.emplace(*run_->places, [self = self()] { tell(self, PlaceFreed{}); });
  on_cancel_.emplace(run_->link().cancel.get_token(), [self = self()] { tell(self, Cancel{}); });
  proceed();
  return {
      [this](StepReport& report) { on_report(std::move(report)); },
      [this](NewsReport& report) { on_news(std::move(report)); },
      [this](WakeDue /*due*/) {
        wake_due_ = false;
        proceed();
      },
      [this](PlaceFreed /*freed*/) { proceed(); },
      [this](TaskSettled settled) { on_settled(settled.task); },
      [this](Written written) { release(awaiting_write_, written.seq); },
      [this](Synced synced) {
        release(awaiting_sync_, synced.seq);
        steerings_.answer_up_to(synced.seq);
        synced_ = synced.seq;
        if (!scheduler_->aside().empty()) proceed();
      },
      [this](LogFailed& failure) { on_log_failure(std::move(failure.error)); },
      [this](LogClosed /*closed*/) {
        steerings_.answer_up_to(state().seq);
        finish();
      },
      [this](Cancel /*cancel*/) {
        const int signal = run_->link().signal;
        stop({.status = RunStatus::cancelled, .signal = signal == 0 ? std::nullopt : std::optional(signal)});
        proceed();
      },
      [this](Steer& steer) { on_steer(std::move(steer)); },
      [this](LookDue /*due*/) { on_look_due(); },
      [this](SnapshotDue /*due*/) { on_snapshot_due(); }};
}

void Orchestrator::on_exit() {
  on_cancel_.reset();
  if (scheduler_ && run_->share) run_->share->settle(scheduler_->places_taken(), false);
  for (const auto& [index, task] : active_) dismiss(task.actor);
  dismiss(journal_);
  active_.clear();
  journal_ = nullptr;
  scheduler_.reset();
  steerings_ = {};
  run_.reset();
}

bool Orchestrator::is_running(TaskIndex task, DispatchId dispatch) const {
  const StepRecord* step = state().tasks[task].running_step();
  return step != nullptr && step->dispatch == dispatch;
}

void Orchestrator::on_report(StepReport report) {
  if (!is_running(report.task, report.dispatch)) {
    run_->logger->debug("dropped a stale report of dispatch {}", std::to_underlying(report.dispatch));
    return;
  }
  if (auto* error = std::get_if<Error>(&report.end)) {
    halt(std::move(*error));
  } else if (auto* finished = std::get_if<StepFinished>(&report.end)) {
    take_result(report.task, std::move(*finished));
  } else if (!is_stopping() || std::get<StepLost>(report.end).usage) {
    take_loss(report.task, std::get<StepLost>(std::move(report.end)));
  }
  hold_to_budget();
  advance(report.task);
  proceed();
}

void Orchestrator::take_result(TaskIndex task, StepFinished finished) {
  const std::string worker = state().tasks[task].running_step()->worker;
  const auto& usage = finished.result.usage;
  const bool hides_cost = usage ? usage->is_partial : finished.result.succeeded();
  record({event_of(state(), task, std::move(finished))});
  if (hides_cost && allowance(state(), task, worker)) {
    stop({RunStatus::interrupted,
          "the worker " + worker + " did not report what it cost, so the budget cannot be kept"});
  }
}

void Orchestrator::take_loss(TaskIndex task, StepLost lost) {
  const std::string worker = state().tasks[task].running_step()->worker;
  if (lost.fault.kind == Fault::Kind::mishap && is_out_of_budget(state(), task, worker)) {
    lost.fault = {Fault::Kind::budget, "it was stopped at the budget"};
  }
  const bool hides_cost = lost.usage && lost.usage->is_partial && allowance(state(), task, worker);
  if (lost.fault.kind == Fault::Kind::access && (hides_cost || !is_dispensable(*state().plan, worker)))
    stop({RunStatus::interrupted, lost.fault.cause});
  record({event_of(state(), task, std::move(lost))});
}

void Orchestrator::on_news(NewsReport report) {
  if (!is_running(report.task, std::visit([](const auto& news) { return news.dispatch; }, report.news)))
    return;
  // A worker may give up on a call just as a person decides on it.
  if (std::holds_alternative<CallDecided>(report.news) && state().tasks[report.task].open_call() == nullptr)
    return;
  if (std::holds_alternative<CallHeld>(report.news)) scheduler_->step_aside(report.task);
  record({event_of(state(), report.task,
                   std::visit([](auto& news) -> EventBody { return std::move(news); }, report.news))});
  hold_to_budget();
  proceed();
}

/// A task that has lent its place goes on once it has one again: after a pause, or when the decision on its
/// held call is safe in the log.
void Orchestrator::bring_back_waiting_tasks() {
  for (const TaskIndex task : std::set(scheduler_->aside())) {
    if (is_stopping()) return;
    const TaskState& progress = state().tasks[task];
    if (progress.running_step() == nullptr) {
      if (!state().is_paused) advance(task);
    } else if (progress.call->decided && progress.call->decided_seq <= synced_ &&
               scheduler_->step_back(task)) {
      tell(active_.at(task).actor, *progress.call->decided);
    }
  }
}

/// A worker that has reported nothing so far may only do so at its end, and is left to finish what is paid
/// for.
void Orchestrator::hold_to_budget() {
  for (const auto& [index, task] : active_) {
    const StepRecord* step = state().tasks[index].running_step();
    if (step != nullptr && step->result->usage && is_out_of_budget(state(), index, step->worker))
      tell(task.actor, CutShort{});
  }
}

void Orchestrator::on_death(caf::actor_id actor) {
  if (actor == journal_.id()) {
    on_log_failure(cannot_go_on("internal error: the run's journal crashed").error());
  } else if (const auto known = task_of_actor_.extract(actor)) {
    active_.at(known.mapped()).scope.reset();
  }
}

/// The step is repeated only now, so that it never runs beside the remains of its last dispatch.
void Orchestrator::on_settled(TaskIndex task) {
  if (is_stopping()) {
    active_.erase(task);
  } else {
    run_->logger->warn("an actor of task {} crashed", state().graph.id(task));
    if (const StepRecord* step = state().tasks[task].running_step()) {
      record({event_of(state(), task, StepLost{step->role, step->dispatch, {.cause = "its actor crashed"}})});
    }
    spawn_actor(active_.at(task));
    advance(task);
  }
  proceed();
}

void Orchestrator::on_log_failure(Error error) {
  log_failed_ = true;
  halt(std::move(error));
  proceed();
}

void Orchestrator::on_snapshot_due() {
  snapshot_due_ = false;
  if (!closing_) tell(journal_, WriteSnapshot{status_json(state())});
}

/// One timer serves all steps, since a timer for each would cost more than a callback does.
void Orchestrator::look_soon() {
  constexpr Duration interval{100};
  if (!std::exchange(look_due_, true)) remind(interval, LookDue{});
}

void Orchestrator::on_look_due() {
  look_due_ = false;
  for (const auto& [index, task] : active_) {
    const StepRecord* step = state().tasks[index].running_step();
    if (step == nullptr || !is_watched(*step) || is_stopping()) continue;
    tell(task.actor, LookDue{});
    look_soon();
  }
}

void Orchestrator::on_steer(Steer steer) {
  if (steer.steering.verb == Steering::Verb::cancel && steer.steering.task.empty() && !closing_) {
    stop({RunStatus::cancelled});
    steer.answer({});
  } else {
    steerings_.push(std::move(steer));
  }
  proceed();
}

bool Orchestrator::is_recalled(TaskIndex task) const {
  return steerings_.concerns(task) && !is_past_recall(state(), task);
}

std::vector<TaskIndex> Orchestrator::active_tasks() const {
  const auto tasks = std::views::keys(active_);
  return {tasks.begin(), tasks.end()};
}

/// False while a steering waits for a task's processes to end. No task may start meanwhile.
bool Orchestrator::follow_steerings() {
  while (!is_stopping() && !closing_ && steerings_.take_up_next(state())) {
    if (!put_down_recalled_tasks()) return false;
    if (const auto recorded = steerings_.record_next(*recorder_); !recorded)
      halt_on_refusal(recorded.error());
    scheduler_->start_over(state(), active_tasks());
    for (const TaskIndex task : active_tasks()) advance(task);  // Any that a pause has held.
  }
  if (is_stopping() || closing_) steerings_.drop_waiting();
  return true;
}

bool Orchestrator::put_down_recalled_tasks() {
  for (const TaskIndex task : active_tasks()) {
    if (!is_recalled(task)) continue;
    state().tasks[task].running_step() == nullptr ? advance(task) : tell(active_.at(task).actor, CutShort{});
  }
  return std::ranges::none_of(active_tasks(), [&](TaskIndex task) { return steerings_.concerns(task); });
}

void Orchestrator::spawn_actor(ActiveTask& task) {
  task.scope = std::make_shared<TaskScope>(
      run_, [self = self(), index = task.grant.task] { tell(self, TaskSettled{index}); },
      [self = self(), index = task.grant.task](StepNews news) {
        tell(self, NewsReport{index, std::move(news)});
      });
  task.actor = spawn<TaskActor, caf::monitored>(std::weak_ptr(task.scope), ReportTaker(self()));
  task_of_actor_[task.actor.id()] = task.grant.task;
}

/// Records what follows for a task between two steps, up to the start of its next step or its end.
void Orchestrator::advance(TaskIndex task) {
  // A task whose actor has died goes on when it has settled.
  if (!active_.contains(task) || !active_.at(task).scope || state().tasks[task].running_step() != nullptr)
    return;
  if (!state().branch.red_base.empty()) stop({RunStatus::failed, describe_red_base(state())});
  if (!is_stopping() && !is_recalled(task) && !scheduler_->step_back(task)) return;
  while (!is_stopping()) {
    const Timestamp now = recorder_->now();  // Once, so that the step goes to the worker that has the seat.
    if (is_recalled(task) || !scheduler_->renew(state(), active_.at(task).grant, now)) {
      retire(task);  // It comes back through the scheduler, with what it needs next.
      return;
    }
    auto events = next_events(state(), task, now);
    // A paused task keeps its grant, since a gate or a landing may be part of the way.
    if (state().is_paused && starts_work(events.back())) {
      scheduler_->step_aside(task);
      return;
    }
    if (!record(std::move(events))) return;
    if (const StepRecord* step = state().tasks[task].running_step()) {
      run_->logger->debug("task {}: {} starts as {}", state().graph.id(task), name_of(step->role),
                          step->id());
      if (is_watched(*step)) look_soon();
      auto& queue = step->worker.empty() && step->role != Role::land ? awaiting_write_ : awaiting_sync_;
      queue.push_back({state().seq, order_for(state(), task, active_.at(task).slot)});
      return;
    }
    if (const TaskStatus status = state().graph.status(task);
        status == TaskStatus::done || status == TaskStatus::failed) {
      retire(task);
      if (status == TaskStatus::failed && fails_fast_)
        stop({RunStatus::failed, "stopped at the first failure"});
      return;
    }
  }
}

void Orchestrator::retire(TaskIndex task) {
  const ActiveTask active = std::move(active_.extract(task).mapped());
  active.scope->end_silently();
  task_of_actor_.erase(active.actor.id());
  demonitor(active.actor.address());
  dismiss(active.actor);
  scheduler_->release(state(), active.grant);
  run_->share->return_number(active.slot);
}

void Orchestrator::release(std::deque<HeldOrder>& orders, std::uint64_t seq) {
  for (; !orders.empty() && orders.front().seq <= seq; orders.pop_front()) {
    StepOrder& order = orders.front().order;
    if (is_stopping() || !is_running(order.task, order.step.dispatch)) continue;
    const TaskHandle& actor = active_.at(order.task).actor;
    if (is_recalled(order.task)) {
      const StepLost lost{order.step.role, order.step.dispatch, {.cause = "it was told to stop"}};
      tell(self(), StepReport{order.task, order.step.dispatch, lost});
    } else {
      tell(actor, std::move(order));
    }
  }
}

bool Orchestrator::record(std::vector<Event> events) {
  auto recorded = recorder_->record(std::move(events));
  if (!recorded) halt_on_refusal(recorded.error());
  return recorded.has_value();
}

/// An event that is refused is a fault of the engine itself, and the run stops before it can do harm.
void Orchestrator::halt_on_refusal(const Error& refusal) {
  halt(cannot_go_on("internal error: " + refusal.message).error());
}

void Orchestrator::stop(RunEnded ending) {
  if (ending_) return;
  run_->logger->info("stopping {} running tasks", active_.size());
  ending_ = std::move(ending);
  for (const auto& [index, task] : active_) dismiss(task.actor);
}

void Orchestrator::halt(Error error) {
  stop({RunStatus::interrupted, repair_utf8(error.message)});
  if (!error_) error_ = std::move(error);
}

/// Ends every handler: starts what may start, hands the new events to the journal, and notices the end.
void Orchestrator::proceed() {
  const bool may_grant = follow_steerings() && !state().is_paused && !closing_;
  bring_back_waiting_tasks();
  while (may_grant && !is_stopping()) {
    const auto grant = scheduler_->grant(state(), recorder_->now());
    record(scheduler_->take_waits());
    if (!grant) break;
    spawn_actor(active_[grant->task] = {.grant = *grant, .slot = run_->share->take_number()});
    advance(grant->task);
  }
  const bool lacks_place = scheduler_->take_refusal() && !is_stopping();
  run_->share->settle(scheduler_->places_taken(), lacks_place);
  if (const bool waits = awaits_a_provider();
      active_.empty() && !waits && !lacks_place && !awaits_its_owner()) {
    log_failed_ ? finish() : close();
  } else if (auto events = recorder_->take_unwritten(); !events.empty()) {
    const bool needs_sync = steerings_.awaits_sync() ||
                            (!awaiting_sync_.empty() && awaiting_sync_.back().seq >= events.front().seq);
    tell(journal_, Append{std::move(events), needs_sync});
    if (state().tasks.size() <= max_tasks_for_snapshots && !std::exchange(snapshot_due_, true))
      remind(snapshot_interval(state()), SnapshotDue{});
  }
}

/// It looks at the clock each second: a timer stands still while the machine sleeps, and cannot be moved
/// earlier.
bool Orchestrator::awaits_a_provider() {
  constexpr Duration least{20};
  constexpr Duration most{1000};
  const auto wake = is_stopping() || closing_ || state().is_paused
                        ? std::nullopt
                        : scheduler_->next_wake(state(), recorder_->now());
  if (wake && !std::exchange(wake_due_, true)) {
    const Duration left = *wake - recorder_->now();
    remind(left > Duration() || active_.empty() ? std::clamp(left, least, most) : most, WakeDue{});
  }
  return wake.has_value();
}

bool Orchestrator::awaits_its_owner() const {
  if (is_stopping() || closing_) return false;
  if (state().is_paused) return final_status(state()) != RunStatus::done;
  // A spent budget has to be told now, and a stopped run takes an approval as well.
  return scheduler_->awaits_person() && scheduler_->shortfall().empty();
}

void Orchestrator::close() {
  if (std::exchange(closing_, true)) return;
  std::string shortfall = scheduler_->shortfall();
  if (shortfall.empty() && state().is_for_submissions && state().graph.progress().unended() > 0)
    shortfall = "only the submitted work was checked, and other tasks are still to be run";
  record({{ending_.value_or(
      RunEnded{shortfall.empty() ? final_status(state()) : RunStatus::interrupted, shortfall})}});
  tell(journal_, CloseLog{recorder_->take_unwritten(), [recorder = recorder_, folder = run_->setting.folder] {
                            return write_snapshot(folder, recorder->state());
                          }});
}

void Orchestrator::finish() {
  run_->logger->info("run {} ends as {}", state().id, error_ ? "interrupted" : name_of(state().status));
  if (log_failed_)
    notify(*run_, {.body = RunEnded{.cause = repair_utf8(error_->message)}, .ts = recorder_->now()});
  if (error_) {
    run_->completion->outcome = std::unexpected(*error_);
  } else {
    const auto end = std::make_shared<const RunState>(recorder_->take_state());
    run_->completion->outcome = RunReport(end, run_->setting.folder.root(), run_->link().storage);
    remember(run_, end);
  }
  quit();
}

}  // namespace tgrun
