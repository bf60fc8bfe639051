#include "runtime/state/scheduler.hpp"

namespace tgrun {

Scheduler::Scheduler(const RunState& state, std::uint32_t max_workers)
    : graph_(state.graph), max_workers_(max_workers) {
  for (const TaskIndex task : graph_.tasks()) graph_.set_status(task, TaskStatus::pending);
}

std::optional<Scheduler::Grant> Scheduler::grant(const RunState& state) {
  if (free_slots_.empty() && slots_made_ == max_workers_) return std::nullopt;
  while (const auto task = graph_.next()) {
    if (const TaskStatus status = state.graph.status(*task); status != TaskStatus::pending) {
      graph_.set_status(*task, status);
    } else if (take_locks(*task, state.spec(*task))) {
      graph_.set_status(*task, TaskStatus::running);
      return Grant{*task,
                   free_slots_.empty() ? slots_made_++ : free_slots_.extract(free_slots_.begin()).value()};
    }
  }
  return std::nullopt;
}

void Scheduler::release(const RunState& state, Grant grant) {
  graph_.set_status(grant.task, state.graph.status(grant.task));
  free_slots_.insert(grant.slot);
  for (const std::string& name : state.spec(grant.task).locks) {
    locks_[name].held = false;
    wake_a_waiter(locks_[name]);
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
