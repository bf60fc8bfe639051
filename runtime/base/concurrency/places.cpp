#include "runtime/base/concurrency/places.hpp"

#include <algorithm>
#include <utility>

namespace tgrun {

WorkerLimit::Share::Share(WorkerLimit& places, std::function<void()> wake)
    : places_(&places), wake_(std::move(wake)) {}

WorkerLimit::Share::~Share() {
  settle(0, false);
  const std::scoped_lock lock(places_->mutex_);
  places_->free_numbers_.merge(numbers_);
}

void WorkerLimit::Share::hold(std::size_t count) {
  places_->free_ = places_->free_ + std::exchange(held_, count) - count;
}

bool WorkerLimit::Share::take(std::size_t taken) {
  const std::scoped_lock lock(places_->mutex_);
  hold(taken);
  if (!std::exchange(is_waiting_, true)) places_->line_.push_back(this);
  if (places_->free_ == 0 || places_->first_in_line() != this) return false;
  places_->leave_line(*this);
  hold(taken + 1);
  return true;
}

void WorkerLimit::Share::settle(std::size_t taken, bool waits) {
  const std::scoped_lock lock(places_->mutex_);
  hold(taken);
  if (!waits) places_->leave_line(*this);
  places_->wake_first();
}

std::uint32_t WorkerLimit::Share::take_number() {
  const std::scoped_lock lock(places_->mutex_);
  auto& free = places_->free_numbers_;
  return *numbers_.insert(free.empty() ? places_->numbers_made_++ : free.extract(free.begin()).value()).first;
}

void WorkerLimit::Share::return_number(std::uint32_t number) {
  const std::scoped_lock lock(places_->mutex_);
  places_->free_numbers_.insert(numbers_.extract(number));
}

WorkerLimit::Share* WorkerLimit::first_in_line() const {
  return line_.empty() ? nullptr : std::ranges::min(line_, {}, &Share::held_);
}

void WorkerLimit::leave_line(Share& share) {
  if (std::exchange(share.is_waiting_, false)) line_.remove(&share);
}

void WorkerLimit::wake_first() const {
  if (free_ > 0 && !line_.empty()) first_in_line()->wake_();
}

}  // namespace tgrun
