#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// The tasks that wait, without a worker, to merge their work or to go on with a merged candidate. Merges
/// take turns, since each builds on the end of the branch's line; all else goes on side by side.
class LandingQueue {
 public:
  struct Turn {
    TaskIndex task{};
    Role needs = Role::merge;

    bool operator==(const Turn&) const = default;
  };

  /// A line longer than `max_line` could not be gated at once, and would only be more to redo.
  explicit LandingQueue(std::size_t max_line) : max_line_(max_line) {}

  void push(const RunState& state, TaskIndex task);
  /// Removes and gives the tasks whose landing has failed. Those that have only dropped out of the line are
  /// the next to merge.
  [[nodiscard]] std::vector<TaskIndex> sort_out(const RunState& state);
  /// Who could go on now, the most urgent first.
  [[nodiscard]] std::vector<Turn> due(const RunState& state) const;
  void take(Turn turn);

  /// Between two steps of a task that was taken: whether it may take the next without queueing again.
  [[nodiscard]] bool may_go_on(const RunState& state, TaskIndex task);
  /// Lets another task merge, if it was this one's turn.
  void end_merge(TaskIndex task);
  void forget_waiters();

 private:
  std::size_t max_line_;
  std::deque<TaskIndex> to_merge_;
  std::optional<TaskIndex> merging_;
  std::vector<TaskIndex> merged_;
};

}  // namespace tgrun
