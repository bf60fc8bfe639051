#include "runtime/core/state/scheduler.hpp"

#include "runtime/core/graph/reach.hpp"
#include "runtime/core/state/budget.hpp"
#include "runtime/core/state/fallback.hpp"
#include "runtime/core/state/next_step.hpp"
#include "runtime/core/state/standing.hpp"

namespace tgrun {
namespace {

bool is_paused(const RunState& state, const std::string& worker, Timestamp now) {
  const ProviderWait* wait = state.wait_of(worker);
  return wait != nullptr && wait->holds_at(now);
}

/// Not while a task above it is being gated again, which may need the same locks first.
bool guards_unapproved_work(const RunState& state, TaskIndex task) {
  if (state.spec(task).options->locks.empty() || !needs_approval(state, task)) return false;
  const auto above = with_ancestors(state.graph, {task});
  return std::ranges::all_of(state.graph.tasks(), [&](TaskIndex other) {
    return !above[other] || other == task || state.graph.status(other) == TaskStatus::done;
  });
}

bool is_submitted(const TaskState& task) {
  const Attempt* attempt = task.current();
  return !task.supplied->empty() || (attempt != nullptr && attempt->is_supplied &&
                                     (task.open_attempt() != nullptr || task.charged_attempts > 0));
}

}  // namespace

Scheduler::Scheduler(const RunState& state, std::uint32_t max_workers, Admission admits, Forecast forecast)
    : max_workers_(max_workers), admits_(std::move(admits)), forecast_(std::move(forecast)) {
  start_over(state, {});
  if (state.plan->uses_worktrees()) return;
  for (const TaskIndex task : graph_.tasks()) {
    if (guards_unapproved_work(state, task) &&
        std::ranges::none_of(state.spec(task).options->locks,
                             [&](const std::string& name) { return locks_[name].held; })) {
      for (const std::string& name : state.spec(task).options->locks) locks_[name].held = true;
      keep_their_locks_.insert(task);
    }
  }
}

void Scheduler::start_over(const RunState& state, const std::vector<TaskIndex>& granted) {
  graph_ = state.graph;
  for (const TaskIndex task : graph_.tasks()) graph_.set_status(task, TaskStatus::pending);
  for (const TaskIndex task : granted) graph_.set_status(task, TaskStatus::running);
  graph_.rank_by([&](TaskIndex task) { return forecast_.weight_of(graph_.id(task)); });
  for (auto& [name, lock] : locks_) lock.waiters.clear();
  for (auto& [worker, seats] : seats_) seats.waiters.clear();
  to_merge_.clear();
  merged_.clear();
  shortfall_.clear();
  awaits_person_ = false;
  std::erase_if(keep_their_locks_, [&](TaskIndex task) {
    const bool goes_on =
        state.graph.status(task) < TaskStatus::done && state.tasks[task].current() != nullptr;
    if (!goes_on) free_locks(state.spec(task).options->locks);
    return !goes_on;
  });
}

std::optional<Scheduler::Grant> Scheduler::grant(const RunState& state, Timestamp now) {
  if (places_taken() == max_workers_ || (granted_ > 0 && !state.base_is_cleared())) return std::nullopt;
  while (!was_refused_) {
    wake_for_seats(state, now);
    if (auto landing = grant_landing(state)) return landing;
    const auto task = graph_.next();
    if (!task) return std::nullopt;
    if (const TaskStatus status = state.graph.status(*task); status >= TaskStatus::done) {
      graph_.set_status(*task, status);
    } else if (state.waits_for_approval(*task)) {
      graph_.set_status(*task, TaskStatus::waiting);
      awaits_person_ = true;
    } else if (state.waits_for_answer(*task) ||
               (state.is_for_submissions && !is_submitted(state.tasks[*task]))) {
      graph_.set_status(*task, TaskStatus::waiting);
    } else if (wants_to_land(state, *task)) {
      queue_for_landing(state, *task);
    } else if (auto work = grant_work(state, *task, now)) {
      return work;
    }
  }
  return std::nullopt;
}

bool Scheduler::has_place() {
  if (places_taken() == max_workers_) return false;
  was_refused_ = was_refused_ || (admits_ && !admits_(places_taken()));
  return !was_refused_;
}

std::optional<Scheduler::Grant> Scheduler::grant_work(const RunState& state, TaskIndex task, Timestamp now) {
  const TaskSpec& spec = state.spec(task);
  const std::string named = next_worker(state, task);
  const std::string worker = available_worker(state, named, now);
  if (is_out_of_budget(state, task, worker)) {
    graph_.set_status(task, TaskStatus::waiting);
    shortfall_ = describe_spent_budget(state, task);
    if (keep_their_locks_.erase(task) > 0) free_locks(spec.options->locks);
  } else if (!has_seat(state, worker, now)) {
    wait_for_seat(state, task, named, now);
  } else if (!has_place()) {
    return std::nullopt;
  } else if (keep_their_locks_.erase(task) > 0 || take_locks(task, spec)) {
    graph_.set_status(task, TaskStatus::running);
    if (!worker.empty()) ++seats_[worker].taken;
    ++granted_;
    return Grant{.task = task, .locks = spec.options->locks, .worker = worker};
  }
  // It may have been woken for a lock that it now leaves free: the next in line gets its turn.
  for (const std::string& name : spec.options->locks) wake_a_waiter(locks_[name]);
  return std::nullopt;
}

bool Scheduler::step_back(TaskIndex task) {
  if (aside_.contains(task) && !has_place()) return false;
  aside_.erase(task);
  return true;
}

bool Scheduler::renew(const RunState& state, Grant& grant, Timestamp now) {
  if (state.waits_for_approval(grant.task) || state.waits_for_answer(grant.task)) return false;
  if (wants_to_land(state, grant.task) != grant.lands) return false;
  if (grant.lands) {
    const Standing standing = standing_of(state, grant.task);
    if (standing.awaits_line || (standing.needs == Role::merge && !grant.merges)) return false;
    if (standing.needs != Role::merge && std::exchange(grant.merges, false)) is_merging_ = false;
  }
  if (!grant.worker.empty()) --seats_[std::exchange(grant.worker, {})].taken;
  const std::string worker = available_worker(state, next_worker(state, grant.task), now);
  if (worker.empty()) return true;
  if (is_out_of_budget(state, grant.task, worker) || !has_seat(state, worker, now)) return false;
  ++seats_[grant.worker = worker].taken;
  return true;
}

bool Scheduler::has_seat(const RunState& state, const std::string& worker, Timestamp now) {
  const WorkerSpec* spec = worker.empty() ? nullptr : state.plan->find_worker(worker);
  return spec == nullptr || (!is_paused(state, worker, now) &&
                             (!spec->max_parallel || seats_[worker].taken < *spec->max_parallel));
}

void Scheduler::wait_for_seat(const RunState& state, TaskIndex task, const std::string& named,
                              Timestamp now) {
  graph_.set_status(task, TaskStatus::waiting);
  const std::string worker = available_worker(state, named, now);
  const ProviderWait* wait = is_paused(state, worker, now) ? state.wait_of(worker) : nullptr;
  if (wait != nullptr && wait->is_hopeless) {
    shortfall_ = describe_hopeless_wait(state, named);
    if (keep_their_locks_.erase(task) > 0) free_locks(state.spec(task).options->locks);
    return;
  }
  seats_[named].waiters.insert(graph_.rank(task));
  if (wait != nullptr)
    waits_.push_back({TaskWaiting{worker, wait->cause, wait->until}, state.graph.id(task)});
}

/// One at a time, so that many tasks at one worker do not cost quadratic time.
void Scheduler::wake_for_seats(const RunState& state, Timestamp now) {
  for (auto& [named, seats] : seats_) {
    if (seats.waiters.empty()) continue;
    const std::string worker = available_worker(state, named, now);
    const ProviderWait* wait = state.wait_of(worker);
    const bool is_hopeless = wait != nullptr && wait->is_hopeless;
    if (!is_hopeless && !has_seat(state, worker, now)) continue;
    graph_.set_status(seats.waiters.extract(seats.waiters.begin()).value().task, TaskStatus::pending);
  }
}

std::optional<Timestamp> Scheduler::next_wake(const RunState& state, Timestamp now) const {
  std::optional<Timestamp> first;
  for (const auto& [named, seats] : seats_) {
    const auto due = seats.waiters.empty() ? std::nullopt : next_return(state, named, now);
    if (due) first = std::min(first.value_or(*due), *due);
  }
  return first;
}

void Scheduler::queue_for_landing(const RunState& state, TaskIndex task) {
  graph_.set_status(task, TaskStatus::landing);
  standing_of(state, task).needs == Role::merge ? to_merge_.push_back(task) : merged_.push_back(task);
  for (const std::string& name : state.spec(task).options->locks) wake_a_waiter(locks_[name]);
}

std::optional<Scheduler::Grant> Scheduler::grant_landing(const RunState& state) {
  std::optional<Grant> granted;
  std::vector<TaskIndex> dropped;
  std::erase_if(merged_, [&](TaskIndex task) {
    const Standing standing = standing_of(state, task);
    if (standing.refuted_by != nullptr) {
      graph_.set_status(task, TaskStatus::pending);
    } else if (standing.needs == Role::merge) {
      dropped.push_back(task);
    } else {
      return !granted && !standing.awaits_line &&
             (granted = try_landing(state, task, standing.needs.value_or(Role::land))).has_value();
    }
    return true;
  });
  to_merge_.insert(to_merge_.begin(), dropped.begin(), dropped.end());
  // A longer line could not be gated at once, and would only be more to redo.
  if (granted || is_merging_ || to_merge_.empty() || state.branch.line.size() >= max_workers_) return granted;
  granted = try_landing(state, to_merge_.front(), Role::merge);
  if (granted) to_merge_.pop_front();
  return granted;
}

/// A landing may run the gates of the tasks before it, so it takes their locks too.
std::optional<Scheduler::Grant> Scheduler::try_landing(const RunState& state, TaskIndex task, Role needs) {
  std::vector<std::string> names;
  for (const TaskIndex gated :
       needs == Role::land ? std::vector<TaskIndex>() : gated_at_landing(state, task)) {
    std::ranges::copy(state.spec(gated).options->locks, std::back_inserter(names));
  }
  if (std::ranges::any_of(names, [&](const std::string& name) { return locks_[name].held; }) || !has_place())
    return std::nullopt;
  for (const std::string& name : names) locks_[name].held = true;
  is_merging_ |= needs == Role::merge;
  ++granted_;
  return Grant{task, true, needs == Role::merge, std::move(names)};
}

void Scheduler::release(const RunState& state, const Grant& grant) {
  --granted_;
  aside_.erase(grant.task);
  if (grant.merges) is_merging_ = false;
  if (!grant.worker.empty()) --seats_[grant.worker].taken;
  const TaskStatus status = state.graph.status(grant.task);
  const bool is_over = status >= TaskStatus::done;
  const bool lands = !is_over && wants_to_land(state, grant.task);
  // In a shared folder a lock also guards half-done work. With slots, it would only hold up landings; and an
  // answer may take all night.
  if (is_over || state.waits_for_answer(grant.task) || state.plan->uses_worktrees()) {
    free_locks(grant.locks);
  } else {
    keep_their_locks_.insert(grant.task);
  }
  lands ? queue_for_landing(state, grant.task)
        : graph_.set_status(grant.task, is_over ? status : TaskStatus::pending);
}

void Scheduler::free_locks(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    locks_[name].held = false;
    wake_a_waiter(locks_[name]);
  }
}

bool Scheduler::take_locks(TaskIndex task, const TaskSpec& spec) {
  const auto taken =
      std::ranges::find_if(spec.options->locks, [&](const std::string& name) { return locks_[name].held; });
  if (taken == spec.options->locks.end()) {
    for (const std::string& name : spec.options->locks) locks_[name].held = true;
    return true;
  }
  graph_.set_status(task, TaskStatus::waiting);
  locks_[*taken].waiters.insert(graph_.rank(task));
  return false;
}

/// One and not all, or many tasks on one lock would cost quadratic time.
void Scheduler::wake_a_waiter(Lock& lock) {
  if (lock.held || lock.waiters.empty()) return;
  graph_.set_status(lock.waiters.extract(lock.waiters.begin()).value().task, TaskStatus::pending);
}

}  // namespace tgrun
