#include "runtime/machine/process/worker_limit.hpp"

#include <algorithm>
#include <utility>

namespace tgrun {

WorkerLimit::Share::~Share() {
  settle(0, false);
  const std::scoped_lock lock(limit_->mutex_);
  limit_->free_slots_.merge(slots_);
}

void WorkerLimit::Share::hold(std::size_t count) {
  limit_->free_ = limit_->free_ + held_ - count;
  held_ = count;
}

bool WorkerLimit::Share::try_acquire(std::size_t running) {
  const std::scoped_lock lock(limit_->mutex_);
  hold(running);
  if (std::ranges::count(limit_->line_, this) == 0) limit_->line_.push_back(this);
  if (limit_->next() != this) return false;
  limit_->line_.remove(this);
  hold(running + 1);
  return true;
}

void WorkerLimit::Share::settle(std::size_t running, bool waits) {
  const std::scoped_lock lock(limit_->mutex_);
  hold(running);
  if (!waits) limit_->line_.remove(this);
  if (const Share* next = limit_->next()) next->wake_();
}

std::uint32_t WorkerLimit::Share::take_slot() {
  const std::scoped_lock lock(limit_->mutex_);
  auto& free = limit_->free_slots_;
  return *slots_.insert(free.empty() ? limit_->slots_made_++ : free.extract(free.begin()).value()).first;
}

void WorkerLimit::Share::return_slot(std::uint32_t slot) {
  const std::scoped_lock lock(limit_->mutex_);
  limit_->free_slots_.insert(slots_.extract(slot));
}

WorkerLimit::Share* WorkerLimit::next() const {
  return free_ == 0 || line_.empty() ? nullptr : std::ranges::min(line_, {}, &Share::held_);
}

}  // namespace tgrun
