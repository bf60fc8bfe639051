#include "runtime/state/scheduler.hpp"

#include "runtime/state/next_step.hpp"
#include "runtime/state/standing.hpp"

namespace tgrun {

Scheduler::Scheduler(const RunState& state, std::uint32_t max_workers)
    : graph_(state.graph), max_workers_(max_workers) {
  for (const TaskIndex task : graph_.tasks()) graph_.set_status(task, TaskStatus::pending);
}

std::optional<Scheduler::Grant> Scheduler::grant(const RunState& state) {
  const auto in_use = slots_made_ - free_slots_.size();
  if (in_use == max_workers_ || (in_use > 0 && !state.base_is_cleared())) return std::nullopt;
  for (;;) {
    if (auto landing = grant_landing(state)) return landing;
    const auto task = graph_.next();
    if (!task) return std::nullopt;
    if (const TaskStatus status = state.graph.status(*task); status >= TaskStatus::done) {
      graph_.set_status(*task, status);
    } else if (wants_to_land(state, *task)) {
      queue_for_landing(state, *task);
    } else if (take_locks(*task, state.spec(*task))) {
      graph_.set_status(*task, TaskStatus::running);
      return Grant{*task, take_slot(), false, state.spec(*task).locks};
    }
  }
}

void Scheduler::queue_for_landing(const RunState& state, TaskIndex task) {
  graph_.set_status(task, TaskStatus::landing);
  landing_queue_.push_back(task);
  for (const std::string& name : state.spec(task).locks) wake_a_waiter(locks_[name]);
}

/// A landing may run the gates of the tasks that landed before it, so it takes their locks too.
std::optional<Scheduler::Grant> Scheduler::grant_landing(const RunState& state) {
  if (tip_is_held_ || landing_queue_.empty()) return std::nullopt;
  const TaskIndex task = landing_queue_.front();
  std::vector<std::string> names;
  for (const TaskIndex gated : gated_at_landing(state, task)) {
    std::ranges::copy(state.spec(gated).locks, std::back_inserter(names));
  }
  if (std::ranges::any_of(names, [&](const std::string& name) { return locks_[name].held; }))
    return std::nullopt;
  for (const std::string& name : names) locks_[name].held = true;
  landing_queue_.pop_front();
  tip_is_held_ = true;
  return Grant{task, take_slot(), true, std::move(names)};
}

std::uint32_t Scheduler::take_slot() {
  return free_slots_.empty() ? slots_made_++ : free_slots_.extract(free_slots_.begin()).value();
}

void Scheduler::release(const RunState& state, const Grant& grant) {
  free_slots_.insert(grant.slot);
  if (grant.lands) tip_is_held_ = false;
  for (const std::string& name : grant.locks) {
    locks_[name].held = false;
    wake_a_waiter(locks_[name]);
  }
  const TaskStatus status = state.graph.status(grant.task);
  if (!is_active(status)) {
    graph_.set_status(grant.task, status);
  } else if (wants_to_land(state, grant.task)) {
    queue_for_landing(state, grant.task);
  } else {
    graph_.set_status(grant.task, TaskStatus::pending);
  }
}

bool Scheduler::take_locks(TaskIndex task, const TaskSpec& spec) {
  const auto taken =
      std::ranges::find_if(spec.locks, [&](const std::string& name) { return locks_[name].held; });
  if (taken == spec.locks.end()) {
    for (const std::string& name : spec.locks) locks_[name].held = true;
    return true;
  }
  graph_.set_status(task, TaskStatus::waiting);
  locks_[*taken].waiters.insert(graph_.rank(task));
  // This task may have been woken for a lock that it now leaves free: the next in line gets its turn.
  for (const std::string& name : spec.locks) wake_a_waiter(locks_[name]);
  return false;
}

/// One and not all, or many tasks on one lock would cost quadratic time.
void Scheduler::wake_a_waiter(Lock& lock) {
  if (lock.held || lock.waiters.empty()) return;
  graph_.set_status(lock.waiters.extract(lock.waiters.begin()).value().task, TaskStatus::pending);
}

}  // namespace tgrun
