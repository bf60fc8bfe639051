#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "runtime/state/run_state.hpp"

namespace tgrun {

/// Decides which task starts next. It grants a worker and the task's locks together or not at all, so no task
/// holds one while it waits for another.
class Scheduler {
 public:
  struct Grant {
    TaskIndex task{};
    std::uint32_t slot = 0;  ///< The lowest number that no other running task has.
    bool lands = false;      ///< It holds the run's tip, which one task does at a time.
    std::vector<std::string> locks;
  };

  Scheduler(const RunState& state, std::uint32_t max_workers);

  [[nodiscard]] std::optional<Grant> grant(const RunState& state);

  /// Takes back what a task held: when it is done or failed, and when it goes from work to landing or back.
  void release(const RunState& state, const Grant& grant);

 private:
  struct Lock {
    bool held = false;
    std::set<TaskGraph::Rank> waiters;
  };

  [[nodiscard]] bool take_locks(TaskIndex task, const TaskSpec& spec);
  void wake_a_waiter(Lock& lock);
  [[nodiscard]] std::optional<Grant> grant_landing(const RunState& state);
  [[nodiscard]] std::uint32_t take_slot();
  void queue_for_landing(const RunState& state, TaskIndex task);

  /// All tasks start as pending here, and one that is done already passes when its turn comes. So nothing
  /// starts while any task above it is being gated again.
  TaskGraph graph_;
  std::uint32_t max_workers_;
  std::uint32_t slots_made_ = 0;
  std::set<std::uint32_t> free_slots_;
  std::map<std::string, Lock> locks_;
  std::deque<TaskIndex> landing_queue_;
  bool tip_is_held_ = false;
};

}  // namespace tgrun
