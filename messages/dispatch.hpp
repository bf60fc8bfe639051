#pragma once

#include <memory>
#include <variant>

#include "messages/error.hpp"
#include "messages/events.hpp"

namespace tgrun {

/// A task's edits to tests, which a tree is to be without.
struct OldTests {
  std::string work;
  std::string as_found;  ///< The work without them.
  bool are_all = false;  ///< All other tests are to be as that task found them too.
};

/// One start of one step, with all that any role needs to know of its run. No actor below the orchestrator
/// sees the run's state.
struct Dispatch {
  std::shared_ptr<const Plan> plan;
  TaskIndex task{};
  std::optional<TaskIndex> owner;  ///< The other task whose check it runs.
  std::uint32_t attempt = 0;
  Role role = Role::executor;
  DispatchId id{};
  std::uint32_t slot = 0;  ///< TGRUN_SLOT.
  bool has_sandbox = false;
  bool hides_item = false;  ///< From a check of the whole plan.
  std::optional<Duration> timeout;
  std::string feedback;  ///< The task's history for a command, which has no prompt.

  // In worktree isolation.
  std::string commit;                       ///< What it works on.
  std::vector<std::string> artifact_tasks;  ///< Whose artifacts it is given.

  std::vector<TaskIndex> bound_to;  ///< The other tasks whose checks its work has to pass.

  std::string starting_tree;   ///< The task's, for a check. Its services have started there before.
  std::string unchecked_base;  ///< For the closing gate, after a rebase that had no need to check its base.
  std::string earlier_advice;  ///< For a gate: what the check that failed the attempt before had.
  std::optional<OldTests> old_tests;  ///< What becomes of the tests in `commit`, for a closing check.

  [[nodiscard]] const TaskSpec& spec() const { return plan->tasks[task]; }
  [[nodiscard]] const TaskSpec& owner_spec() const { return plan->tasks[owner.value_or(task)]; }
  [[nodiscard]] Abilities abilities() const {
    if (role == Role::reviewer) return {};
    return role == Role::executor ? plan->role_of(spec()).can : Abilities{.write = true, .exec = true};
  }
};

/// Who takes an executor's or a reviewer's step.
struct WorkerChoice {
  std::string name;                     ///< Empty for a command.
  std::optional<double> allowance_usd;  ///< What is left of the budgets that the step falls under.
  bool is_repeat = false;               ///< An earlier dispatch of this step was lost, perhaps half way.
  bool is_takeover = false;             ///< That one was another worker's.
  std::uint16_t seat = 0;               ///< Among the task's reviewers.
};

/// How a command, a worker or a callback ended. The fields are those of a StepResult.
struct Completed {
  Exit exit;
  std::string output;
  std::string errors;
  std::string failure;
  std::vector<std::string> refused;
  std::string advice;
  std::string left_behind;

  [[nodiscard]] bool succeeded() const { return exit.clean() && failure.empty(); }
  [[nodiscard]] StepResult for_the_log() const {
    return {.exit = exit,
            .output = output,
            .errors = errors,
            .failure = failure,
            .refused = refused,
            .advice = advice,
            .left_behind = left_behind};
  }
};

/// An actor's last word on a dispatch. By then none of its processes lives.
template <class Outcome>
struct Report {
  /// A Fault loses the step, which is repeated. An Error says that the store failed, which stops the run.
  std::variant<Outcome, Fault, Error> end;
  std::optional<Usage> usage;
  DispatchId dispatch{};  ///< Set by an Executor, a Gate or a Reviewer.
};

/// What a step tells of itself while it runs.
using StepNews = std::variant<StepUsage, StepBriefed, CallHeld, CallDecided, StepPlaced>;

/// End the step's processes, and report as usual.
struct CutShort {};

}  // namespace tgrun
