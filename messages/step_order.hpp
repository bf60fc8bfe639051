#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "messages/error.hpp"
#include "messages/events.hpp"
#include "messages/history.hpp"
#include "messages/status.hpp"

namespace tgrun {

/// A check as the gate ran it.
struct CheckRun {
  Check check;
  StepResult result;
};

/// Another task of the plan, as it stands when an executor starts.
struct Neighbour {
  TaskIndex task{};
  TaskStatus status = TaskStatus::pending;
};

/// All that a step needs to know of its run, so that it can work without seeing the run's state.
struct StepOrder {
  std::shared_ptr<const Plan> plan;
  TaskIndex task{};
  std::uint32_t attempt = 0;
  std::uint32_t slot = 0;
  StepStarted step;
  std::optional<Duration> timeout;
  History history;
  std::string feedback;  ///< The history for a command, which has no prompt.
  std::vector<Neighbour> neighbours;

  bool is_repeat = false;    ///< An earlier dispatch of this step was lost, perhaps half way.
  bool is_takeover = false;  ///< That one was another worker's.

  std::optional<double> allowance_usd;  ///< What is left of the budgets that the step falls under.
  std::string submitted;  ///< The report of someone who did the work, for the executor step to pass on.

  // For a check.
  Check check;
  std::optional<TaskIndex> owner;  ///< At landing, the other task whose check it is.
  bool is_first_check = true;      ///< The checks of one gate share a tree, since one may build for the next.
  bool is_last_check = true;

  // In worktree isolation.
  std::string base;          ///< The tip that the attempt started from.
  std::string carried;       ///< For a checkpoint, earlier work to start from; for a merge, the work to land.
  bool is_supplied = false;  ///< The work is a person's commit.
  std::vector<std::string> conflicts;       ///< The files in which carrying the work left conflict markers.
  std::vector<std::string> artifact_tasks;  ///< Whose artifacts the step is given.
  std::string proof;                        ///< For the commit that lands: PASS, or what stands in for it.

  std::string first_checkpoint;  ///< In shared isolation, what the task's changes are measured from.

  // For a reviewer.
  std::vector<CheckRun> gate;
  std::vector<DispatchId> executions;  ///< Of the attempt, those that were cut short included.

  [[nodiscard]] const TaskSpec& spec() const { return plan->tasks[task]; }
  [[nodiscard]] Abilities abilities() const {
    if (step.role == Role::reviewer) return {};
    return step.role == Role::executor ? plan->role_of(spec()).can : Abilities{.write = true, .exec = true};
  }
  [[nodiscard]] bool is_callback() const { return check.is_callback || plan->is_callback(step.worker); }
  [[nodiscard]] const TaskSpec& owner_spec() const { return plan->tasks[owner.value_or(task)]; }
};

/// How a step ended. An Error says that the store failed, which stops the run.
using StepEnd = std::variant<StepFinished, StepLost, Error>;

struct StepReport {
  TaskIndex task{};
  DispatchId dispatch{};
  StepEnd end;
};

/// What a step tells of itself while it runs.
using StepNews = std::variant<StepUsage, StepBriefed, CallHeld, CallDecided, StepPlaced>;

struct NewsReport {
  TaskIndex task{};
  StepNews news;
};

}  // namespace tgrun
