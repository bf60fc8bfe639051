#include "runtime/core/schedule/landing_queue.hpp"

#include "messages/invariant.hpp"
#include "runtime/core/state/standing.hpp"

namespace tgrun {

void LandingQueue::push(const RunState& state, TaskIndex task) {
  standing_of(state, task).needs == Role::merge ? to_merge_.push_back(task) : merged_.push_back(task);
}

std::vector<TaskIndex> LandingQueue::sort_out(const RunState& state) {
  std::vector<TaskIndex> failed;
  std::vector<TaskIndex> dropped;
  for (const TaskIndex task : std::exchange(merged_, {})) {
    const Standing standing = standing_of(state, task);
    if (standing.refuted_by != nullptr) {
      failed.push_back(task);
    } else {
      (standing.needs == Role::merge ? dropped : merged_).push_back(task);
    }
  }
  to_merge_.insert(to_merge_.begin(), dropped.begin(), dropped.end());
  return failed;
}

std::vector<LandingQueue::Turn> LandingQueue::due(const RunState& state) const {
  std::vector<Turn> turns;
  for (const TaskIndex task : merged_) {
    const Standing standing = standing_of(state, task);
    if (!standing.awaits_line) turns.push_back({task, standing.needs.value_or(Role::land)});
  }
  if (!merging_ && !to_merge_.empty() && state.branch.line.size() < max_line_)
    turns.push_back({to_merge_.front(), Role::merge});
  return turns;
}

void LandingQueue::take(Turn turn) {
  if (turn.needs != Role::merge) {
    std::erase(merged_, turn.task);
    return;
  }
  TGRUN_ASSERT(!merging_ && to_merge_.front() == turn.task);
  merging_ = turn.task;
  to_merge_.pop_front();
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
