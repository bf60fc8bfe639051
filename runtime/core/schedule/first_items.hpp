#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// Holds back the rest of a fan-out while its first items look like failing for one cause, such as a wrong
/// check. Nothing is held before one has failed, or after one has passed. Each engine tries some new items,
/// so a few hard ones at the head of a list never stop the others for good.
class FirstItems {
 public:
  static constexpr std::size_t enough = 3;

  /// Whether the task has to wait. Then `wake` gives it back.
  [[nodiscard]] bool holds(const RunState& state, TaskIndex task);
  void note_start(const RunState& state, TaskIndex task);
  [[nodiscard]] std::vector<TaskIndex> wake(const RunState& state);
  void forget_waiters();

  /// Once nothing runs: why items were not started. Empty if all were.
  [[nodiscard]] std::string describe_stop(const RunState& state) const;

 private:
  struct Trial {
    bool is_over = false;
    std::vector<TaskIndex> tried;
    std::vector<TaskIndex> held;
  };

  /// Null for a task that is no item, or has been started before.
  [[nodiscard]] Trial* trial_for(const RunState& state, TaskIndex task);
  [[nodiscard]] static bool looks_hopeless(const RunState& state, Trial& trial);

  std::map<TaskIndex, Trial> trials_;  ///< By fan-out.
};

}  // namespace tgrun
