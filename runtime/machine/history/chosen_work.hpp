#pragma once

#include <set>
#include <string>
#include <vector>

#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

using TaskSet = std::set<std::string, std::less<>>;

/// The files after a task's work.
struct TaskTree {
  std::string task;
  std::string landing;  ///< The latest commit of that work on the run's branch.
  std::string tree;
  std::string work;  ///< As the task had made it.
};

/// The landings of some of a run's tasks, one on top of the other, as if the rest had never landed.
struct ChosenWork {
  std::string start;               ///< The tree of the run's base.
  std::vector<TaskTree> landings;  ///< Those that changed something.
  std::vector<std::string> tasks;  ///< In the order of their first landings.
  bool has_all_tasks = true;

  [[nodiscard]] const std::string& tree() const { return landings.empty() ? start : landings.back().tree; }
};

/// These tasks, those that they depend on, and those whose lines they have changed again. With none, all.
[[nodiscard]] Result<ChosenWork> choose_work(const Repository& repository, const RunState& state,
                                             const std::vector<std::string>& tasks);

/// The tasks whose landings this one needs by the plan, itself included.
[[nodiscard]] TaskSet needed_by(const RunState& state, const std::string& task);

}  // namespace tgrun
