#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "messages/events.hpp"
#include "runtime/graph/task_graph.hpp"
#include "runtime/plan/contract.hpp"
#include "runtime/state/attempt.hpp"
#include "runtime/state/spend.hpp"

namespace tgrun {

struct TaskState {
  Contract contract;
  std::vector<Attempt> attempts;
  std::string cause;  ///< Why it failed, or the task that blocks it.

  // These start again when the task is reopened.
  std::uint32_t charged_attempts = 0;
  std::uint16_t setbacks_in_a_row = 0;
  std::uint16_t unclear_reviews = 0;

  /// The latest attempt, unless there is none or its work was discarded.
  [[nodiscard]] const Attempt* current() const;
  [[nodiscard]] const Attempt* open_attempt() const;
  [[nodiscard]] const StepRecord* running_step() const;
};

/// The working directory as it was before a restore.
struct SavedWorkspace {
  std::string checkpoint;
  std::uint64_t seq = 0;
};

/// What the events so far add up to. Only `evolve` changes it.
struct RunState {
  RunId id;
  Origin origin;
  RunStatus status = RunStatus::interrupted;
  std::string cause;
  Timestamp created;
  Timestamp started;  ///< When the latest engine took the run up.
  Timestamp updated;
  std::uint64_t seq = 0;
  DispatchId last_dispatch{};

  std::shared_ptr<const Plan> plan = std::make_shared<Plan>();
  TaskGraph graph;  ///< Holds each task's status.
  PerTask<TaskState> tasks;
  Spend spent_on_removed_tasks;
  std::vector<SavedWorkspace> saved;
  std::vector<std::string> only;  ///< What the latest engine was limited to.

  [[nodiscard]] const TaskSpec& spec(TaskIndex task) const { return plan->tasks[task]; }
  [[nodiscard]] bool all_done() const;
  [[nodiscard]] bool verified(TaskIndex task) const;
  [[nodiscard]] Spend spend() const;

  /// The error suggests the nearest id.
  [[nodiscard]] Result<TaskIndex> find_task(std::string_view task) const;
};

}  // namespace tgrun
