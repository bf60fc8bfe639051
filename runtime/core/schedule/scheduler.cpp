#include "runtime/core/schedule/scheduler.hpp"

#include "messages/invariant.hpp"
#include "runtime/core/state/budget.hpp"
#include "runtime/core/state/check_groups.hpp"
#include "runtime/core/state/closing_gate.hpp"
#include "runtime/core/state/dependants.hpp"
#include "runtime/core/state/fallback.hpp"
#include "runtime/core/state/next_step.hpp"
#include "runtime/core/state/old_tests.hpp"
#include "runtime/core/state/standing.hpp"

namespace tgrun {
namespace {

bool is_paused(const RunState& state, const std::string& worker, Timestamp now) {
  const ProviderWait* wait = state.wait_of(worker);
  return wait != nullptr && wait->holds_at(now);
}

/// Not while a task above it is being gated again, which may need the same locks first.
bool guards_unapproved_work(const RunState& state, TaskIndex task) {
  return !state.spec(task).options->locks.empty() && needs_approval(state, task) &&
         all_above_are_done(state, task);
}

bool is_submitted(const TaskState& task) {
  const Attempt* attempt = task.current();
  return !task.supplied->empty() || (attempt != nullptr && attempt->is_supplied &&
                                     (task.open_attempt() != nullptr || task.charged_attempts > 0));
}

bool is_outside_the_request(const RunState& state, TaskIndex task) {
  return (state.is_for_submissions && !is_submitted(state.tasks[task])) ||
         (state.is_for_branch && !state.tasks[task].has_ever_landed());
}

/// A step may run the checks of other tasks, and then takes their locks too. A merge or a landing needs none.
LockTable::Names locks_for_work(const RunState& state, TaskIndex task) {
  LockTable::Names names = state.spec(task).options->locks;
  if (!state.has_branch() || state.tasks[task].open_attempt() == nullptr) return names;
  const Standing standing = standing_of(state, task);
  if (standing.needs == Role::merge || standing.needs == Role::land || standing.proven()) return {};
  for (const OwnedCheck& check : standing.checks) {
    if (const auto owner = state.graph.find(check.owner))
      std::ranges::copy(state.spec(*owner).options->locks, std::back_inserter(names));
  }
  return names;
}

/// Tasks that share a group take turns, so that it runs once. No lock of a plan has a NUL in its name.
LockTable::Names locks_for_closing(const RunState& state, TaskIndex task) {
  LockTable::Names names = state.spec(task).options->locks;
  for (const CheckGroup& group : unproven_groups(state, task))
    names.push_back('\0' + std::to_string(std::to_underlying(group.key)));
  for (const OwnedCheck& check : at_old_tests(state, task).value_or(Standing()).checks) {
    if (const auto owner = state.graph.find(check.owner))
      std::ranges::copy(state.spec(*owner).options->locks, std::back_inserter(names));
  }
  return names;
}

}  // namespace

Scheduler::Scheduler(const RunState& state, std::uint32_t max_workers, SharedLimit& shared, Forecast forecast)
    : max_workers_(max_workers), shared_(&shared), forecast_(std::move(forecast)) {
  start_over(state, {});
  if (state.has_branch()) return;
  for (const TaskIndex task : graph_.tasks()) {
    if (guards_unapproved_work(state, task))
      std::ignore = locks_.try_take(task, state.spec(task).options->locks);
  }
}

void Scheduler::start_over(const RunState& state, const std::vector<TaskIndex>& granted) {
  graph_ = state.graph;
  for (const TaskIndex task : graph_.tasks()) graph_.set_status(task, TaskStatus::pending);
  for (const TaskIndex task : granted) graph_.set_status(task, TaskStatus::running);
  graph_.rank_by([&](TaskIndex task) { return forecast_.weight_of(graph_.id(task)); });
  locks_.forget_waiters();
  landings_.forget_waiters();
  first_items_.forget_waiters();
  turns_.start_over(state);
  closing_.clear();
  for (auto& [worker, load] : loads_) load.waiters.clear();
  shortfall_.clear();
  awaits_person_ = false;
  for (const TaskIndex task : locks_.holders()) {
    const bool goes_on = !has_ended(state.graph.status(task)) && state.tasks[task].current() != nullptr &&
                         all_above_are_done(state, task);
    if (!goes_on && graph_.status(task) != TaskStatus::running) wake(locks_.release(task));
  }
}

std::optional<Scheduler::Grant> Scheduler::grant(const RunState& state, Timestamp now) {
  if (running_count() == max_workers_ || (granted_ > 0 && !state.base_is_cleared())) return std::nullopt;
  while (!was_refused_) {
    wake_for_workers(state, now);
    wake(turns_.wake(state, landings_.merging()));
    wake(first_items_.wake(state));
    if (auto landing = grant_landing(state)) return landing;
    const auto task = graph_.next();
    if (!task) return grant_closing(state);
    if (const TaskStatus status = state.graph.status(*task); has_ended(status)) {
      graph_.set_status(*task, status);
    } else if (state.waits_for_approval(*task)) {
      graph_.set_status(*task, TaskStatus::waiting);
      awaits_person_ = true;
    } else if (state.waits_for_answer(*task) || is_outside_the_request(state, *task)) {
      graph_.set_status(*task, TaskStatus::waiting);
    } else if (wants_to_land(state, *task)) {
      queue_for_landing(state, *task);
    } else if (auto work = grant_work(state, *task, now)) {
      return work;
    }
  }
  return std::nullopt;
}

bool Scheduler::run_has_room() {
  if (running_count() == max_workers_) return false;
  was_refused_ = was_refused_ || !shared_->try_acquire(running_count());
  return !was_refused_;
}

std::optional<Scheduler::Grant> Scheduler::grant_work(const RunState& state, TaskIndex task, Timestamp now) {
  const LockTable::Names locks = locks_for_work(state, task);
  const std::string named = next_worker(state, task);
  const std::string worker = available_worker(state, named, now);
  if (is_out_of_budget(state, task, worker)) {
    leave_out(task, describe_spent_budget(state, task));
  } else if (first_items_.holds(state, task)) {
    graph_.set_status(task, TaskStatus::waiting);
  } else if (!turns_.may_work(state, task, landings_.merging())) {
    graph_.set_status(task, TaskStatus::waiting);
    turns_.wait(task);
  } else if (!worker_has_room(state, worker, now)) {
    wait_for_worker(state, task, named, now);
  } else if (!run_has_room()) {
    return std::nullopt;
  } else if (locks_.try_take(task, locks)) {
    graph_.set_status(task, TaskStatus::running);
    first_items_.note_start(state, task);
    ++granted_;
    Grant grant{.task = task, .slot = shared_->take_slot()};
    if (!worker.empty()) ++loads_[grant.workers.emplace_back(worker)].running;
    return grant;
  } else {
    graph_.set_status(task, TaskStatus::waiting);
    locks_.wait(graph_.rank(task), locks);
  }
  // It may have been woken for a lock that it now leaves free: the next in line gets its turn.
  wake(locks_.wake(locks));
  return std::nullopt;
}

void Scheduler::leave_out(TaskIndex task, std::string why) {
  graph_.set_status(task, TaskStatus::waiting);
  shortfall_ = std::move(why);
  turns_.leave(task);
  wake(locks_.release(task));
}

bool Scheduler::resume(TaskIndex task) {
  if (suspended_.contains(task) && !run_has_room()) return false;
  suspended_.erase(task);
  return true;
}

bool Scheduler::renew(const RunState& state, Grant& grant, Timestamp now) {
  if (grant.closes) return at_closing_gate(state, grant.task).has_value();
  if (state.waits_for_approval(grant.task) || state.waits_for_answer(grant.task)) return false;
  if (wants_to_land(state, grant.task) != grant.lands) return false;
  if (grant.lands ? !landings_.may_go_on(state, grant.task)
                  : !turns_.may_work(state, grant.task, landings_.merging()))
    return false;
  if (state.has_branch() && !locks_.holds(grant.task, locks_for_work(state, grant.task))) return false;
  release_workers(grant);
  const std::string worker = available_worker(state, next_worker(state, grant.task), now);
  return worker.empty() || widen(state, grant, worker, now);
}

bool Scheduler::widen(const RunState& state, Grant& grant, const std::string& worker, Timestamp now) {
  if (is_out_of_budget(state, grant.task, worker) || !worker_has_room(state, worker, now)) return false;
  ++loads_[grant.workers.emplace_back(worker)].running;
  return true;
}

bool Scheduler::worker_has_room(const RunState& state, const std::string& worker, Timestamp now) {
  const WorkerSpec* spec = worker.empty() ? nullptr : state.plan->find_worker(worker);
  return spec == nullptr || (!is_paused(state, worker, now) &&
                             (!spec->max_parallel || loads_[worker].running < *spec->max_parallel));
}

void Scheduler::wait_for_worker(const RunState& state, TaskIndex task, const std::string& named,
                                Timestamp now) {
  graph_.set_status(task, TaskStatus::waiting);
  const std::string worker = available_worker(state, named, now);
  const ProviderWait* wait = is_paused(state, worker, now) ? state.wait_of(worker) : nullptr;
  if (wait != nullptr && wait->is_hopeless) {
    leave_out(task, describe_hopeless_wait(state, named));
    return;
  }
  loads_[named].waiters.insert(graph_.rank(task));
  if (wait != nullptr)
    waits_.push_back({TaskWaiting{worker, wait->cause, wait->until}, state.graph.id(task)});
}

/// One at a time, so that many tasks at one worker do not cost quadratic time.
void Scheduler::wake_for_workers(const RunState& state, Timestamp now) {
  for (auto& [named, load] : loads_) {
    if (load.waiters.empty()) continue;
    const std::string worker = available_worker(state, named, now);
    const ProviderWait* wait = state.wait_of(worker);
    const bool is_hopeless = wait != nullptr && wait->is_hopeless;
    if (!is_hopeless && !worker_has_room(state, worker, now)) continue;
    graph_.set_status(load.waiters.extract(load.waiters.begin()).value().task, TaskStatus::pending);
  }
}

std::optional<Timestamp> Scheduler::next_wake(const RunState& state, Timestamp now) const {
  std::optional<Timestamp> first;
  for (const auto& [named, load] : loads_) {
    const auto due = load.waiters.empty() ? std::nullopt : next_return(state, named, now);
    if (due) first = std::min(first.value_or(*due), *due);
  }
  return first;
}

void Scheduler::queue_for_landing(const RunState& state, TaskIndex task) {
  graph_.set_status(task, TaskStatus::landing);
  landings_.push(state, task);
  wake(locks_.wake(state.spec(task).options->locks));
}

std::optional<Scheduler::Grant> Scheduler::grant_landing(const RunState& state) {
  wake(landings_.sort_out(state));
  for (const LandingQueue::Turn turn : landings_.due(state, turns_)) {
    const auto names = locks_for_work(state, turn.task);
    if (!locks_.are_free(names) || !run_has_room() || !locks_.try_take(turn.task, names)) continue;
    landings_.take(turn);
    ++granted_;
    return Grant{.task = turn.task, .slot = shared_->take_slot(), .lands = true};
  }
  return std::nullopt;
}

bool Scheduler::is_batch_due(const RunState& state) {
  if (state.branch.line.empty() || state.branch.batch) return false;
  wake(landings_.sort_out(state));
  return landings_.is_batch_due(state, turns_);
}

bool Scheduler::begin_closing(const RunState& state) {
  if (!closing_.empty()) return false;
  std::ranges::copy_if(state.graph.tasks(), std::back_inserter(closing_),
                       [&](TaskIndex task) { return at_closing_gate(state, task).has_value(); });
  return !closing_.empty();
}

std::optional<Scheduler::Grant> Scheduler::grant_closing(const RunState& state) {
  for (auto next = closing_.begin(); next != closing_.end();) {
    const TaskIndex task = *next;
    const auto names = locks_for_closing(state, task);
    if (!at_closing_gate(state, task)) {
      next = closing_.erase(next);
    } else if (!locks_.are_free(names)) {
      ++next;
    } else {
      if (!run_has_room() || !locks_.try_take(task, names)) break;
      closing_.erase(next);
      ++granted_;
      return Grant{.task = task, .slot = shared_->take_slot(), .closes = true};
    }
  }
  return std::nullopt;
}

void Scheduler::release_workers(Grant& grant) {
  for (const std::string& worker : std::exchange(grant.workers, {})) --loads_[worker].running;
}

void Scheduler::release(const RunState& state, Grant grant) {
  TGRUN_ASSERT(granted_ > 0 && state.tasks[grant.task].running_step() == nullptr);
  --granted_;
  suspended_.erase(grant.task);
  shared_->return_slot(grant.slot);
  landings_.end_merge(grant.task);
  release_workers(grant);
  const TaskStatus status = state.graph.status(grant.task);
  // In a shared folder a lock also guards half-done work. With slots, it would only hold up landings; and an
  // answer may take all night.
  if (has_ended(status) || state.waits_for_answer(grant.task) || state.has_branch())
    wake(locks_.release(grant.task));
  if (!has_ended(status) && wants_to_land(state, grant.task)) {
    queue_for_landing(state, grant.task);
  } else {
    graph_.set_status(grant.task, has_ended(status) ? status : TaskStatus::pending);
  }
}

bool Scheduler::settle(bool wants_more) {
  TGRUN_ASSERT(running_count() <= max_workers_);
  const bool waits = std::exchange(was_refused_, false) && wants_more;
  shared_->settle(running_count(), waits);
  return waits;
}

void Scheduler::wake(const std::vector<TaskIndex>& tasks) {
  for (const TaskIndex task : tasks) graph_.set_status(task, TaskStatus::pending);
}

}  // namespace tgrun
