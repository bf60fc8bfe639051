#include "runtime/core/schedule/landing_queue.hpp"

#include <algorithm>

#include "messages/invariant.hpp"
#include "runtime/core/state/rebuild.hpp"
#include "runtime/core/state/standing.hpp"

namespace tgrun {

void LandingQueue::push(const RunState& state, TaskIndex task) {
  standing_of(state, task).needs == Role::merge ? to_merge_.push_back(task) : merged_.push_back(task);
}

std::vector<TaskIndex> LandingQueue::sort_out(const RunState& state) {
  std::vector<TaskIndex> over;
  std::vector<TaskIndex> dropped;
  for (const TaskIndex task : std::exchange(merged_, {})) {
    const Standing standing = standing_of(state, task);
    if (standing.refuted_by != nullptr || has_ended(state.graph.status(task))) {
      over.push_back(task);
    } else {
      (standing.needs == Role::merge ? dropped : merged_).push_back(task);
    }
  }
  to_merge_.insert(to_merge_.begin(), dropped.begin(), dropped.end());
  return over;
}

std::optional<TaskIndex> LandingQueue::next_to_merge(const RunState& state,
                                                     const ConflictTurns& turns) const {
  constexpr std::size_t max_batch = 32;  // A red one is gated again without its culprit.
  if (merging_ || state.branch.batch || state.branch.line.size() >= max_batch) return std::nullopt;
  const auto next = std::ranges::find_if(to_merge_, [&](TaskIndex task) {
    return turns.may_merge(state, task) && !follows_moving_work(state, task);
  });
  return next == to_merge_.end() ? std::nullopt : std::optional(*next);
}

bool LandingQueue::is_batch_due(const RunState& state, const ConflictTurns& turns) const {
  const Branch& branch = state.branch;
  if (branch.line.empty() || branch.batch || merging_ || next_to_merge(state, turns)) return false;
  const auto is_in_line = [&](TaskIndex task) { return branch.is_in_line(state.graph.id(task)); };
  return std::ranges::count_if(merged_, is_in_line) == std::ssize(branch.line);
}

std::vector<LandingQueue::Turn> LandingQueue::due(const RunState& state, const ConflictTurns& turns) const {
  std::vector<Turn> ready;
  for (const TaskIndex task : merged_) {
    const Standing standing = standing_of(state, task);
    if (!standing.awaits_line) ready.push_back({task, standing.needs.value_or(Role::land)});
  }
  if (const auto task = next_to_merge(state, turns)) ready.push_back({*task, Role::merge});
  return ready;
}

void LandingQueue::take(Turn turn) {
  if (turn.needs != Role::merge) {
    std::erase(merged_, turn.task);
    return;
  }
  TGRUN_ASSERT(!merging_);
  merging_ = turn.task;
  to_merge_.erase(std::ranges::find(to_merge_, turn.task));
}

bool LandingQueue::may_go_on(const RunState& state, TaskIndex task) {
  const Standing standing = standing_of(state, task);
  if (standing.needs == Role::merge) return merging_ == task;
  end_merge(task);
  return !standing.awaits_line;
}

void LandingQueue::end_merge(TaskIndex task) {
  if (merging_ == task) merging_.reset();
}

void LandingQueue::forget_waiters() {
  to_merge_.clear();
  merged_.clear();
}

}  // namespace tgrun
