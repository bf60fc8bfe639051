#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "messages/events.hpp"
#include "messages/history.hpp"
#include "runtime/core/graph/task_graph.hpp"
#include "runtime/core/plan/contract.hpp"
#include "runtime/core/state/attempt.hpp"
#include "runtime/core/state/branch.hpp"
#include "runtime/core/state/closing_state.hpp"
#include "runtime/core/state/provider_wait.hpp"
#include "runtime/core/state/search.hpp"
#include "runtime/core/state/spend.hpp"

namespace tgrun {

/// The running executor's latest call that needed a person's word.
struct HeldCall {
  CallHeld asked;
  std::optional<CallDecided> decided;
  std::uint64_t decided_seq = 0;
};

/// Of the attempt's work, or of its executor's held call.
struct ForApproval {
  bool operator==(const ForApproval&) const = default;
};

/// The one wait that outlasts the engine.
struct ForAnswer {
  bool operator==(const ForAnswer&) const = default;
};

struct ForProvider {
  std::string worker;

  bool operator==(const ForProvider&) const = default;
};

using Wait = std::variant<ForApproval, ForAnswer, ForProvider>;

struct TaskState {
  Contract contract;
  std::vector<Attempt> attempts;
  std::string cause;  ///< Why it failed; or the task that blocks it, or that a person skipped.

  Rare<std::vector<std::string>> seen_red;  ///< The `must_fail_first` commands that did fail first.
  Rare<std::vector<Decision>> decisions;
  Rare<std::string> supplied;  ///< For the next attempt: a person's commit, or in shared isolation a report.
  std::shared_ptr<const HeldCall> call;
  double billed_usd = 0;
  Rare<Wait> wait;           ///< It counts while the task is `waiting`.
  bool is_left_out = false;  ///< Of what the latest engine was limited to.

  // These start again when the task is reopened.
  bool is_cancelled = false;
  bool is_dropped = false;  ///< By name. What depends on it leaves the branch too.
  bool has_vacuous_check = false;
  std::uint16_t failed_landings_in_a_row = 0;
  std::uint32_t charged_attempts = 0;
  std::uint16_t setbacks_in_a_row = 0;
  std::uint16_t unclear_reviews = 0;

  /// Once its work has failed a landing gate, the `landings_before` that the attempts which carry it keep.
  std::optional<std::uint32_t> answers_from;

  /// The latest attempt, unless there is none or its work was discarded.
  [[nodiscard]] const Attempt* current() const;
  [[nodiscard]] const Attempt* open_attempt() const;
  /// Only reviews run side by side; of those, the latest.
  [[nodiscard]] const StepRecord* running_step() const;
  [[nodiscard]] const StepRecord* running_step(DispatchId dispatch) const;
  /// Whether it has been sent back, and its work has not been discarded since.
  [[nodiscard]] bool is_mending() const;
  /// Whether work that it had landed was taken off the branch, and has yet to return.
  [[nodiscard]] bool is_moving() const;
  /// Then a new attempt only amends its work, so what was built on that stands.
  [[nodiscard]] bool keeps_dependants() const { return is_mending() || is_moving(); }
  [[nodiscard]] bool has_ever_landed() const;
  /// Which of its workers has the open attempt, or else the next one; from 1. A question takes no turn.
  [[nodiscard]] std::uint32_t turn() const;
  /// Its question if that is still to be answered, or else nothing.
  [[nodiscard]] std::string_view open_question() const;
  /// The call that waits for a person, or null.
  [[nodiscard]] const CallHeld* open_call() const { return call && !call->decided ? &call->asked : nullptr; }
};

/// The working directory as it was before a restore.
struct SavedWorkspace {
  std::string checkpoint;
  std::uint64_t seq = 0;
};

/// A stretch of time in which an engine held the run.
struct WorkPeriod {
  Timestamp from;
  Timestamp to;
};

/// What the events so far add up to. Only `evolve` changes it.
struct RunState {
  RunId id;
  Origin origin;
  RunStatus status = RunStatus::interrupted;
  std::string cause;
  std::optional<int> signal;  ///< That cancelled it.
  bool is_paused = false;
  std::vector<WorkPeriod> periods;
  Timestamp created;
  Timestamp started;  ///< When the latest engine took the run up.
  Timestamp updated;
  std::uint64_t seq = 0;
  DispatchId last_dispatch{};

  std::shared_ptr<const Plan> plan = std::make_shared<Plan>();
  TaskGraph graph;  ///< Holds each task's status.
  PerTask<TaskState> tasks;
  /// The fan-outs that take their items from a report, each with the `seq` at which it last did, or 0.
  std::map<std::string, std::uint64_t, std::less<>> listed_at;
  Branch branch;
  Closing closing;
  FlakyChecks flaky_checks;
  std::uint32_t rules = 1;  ///< Of proof, as the latest engine had them.
  bool work_has_started = false;
  bool has_sandbox = false;
  Venue venue = Venue::local;
  bool is_for_submissions = false;
  bool is_for_branch = false;
  Spend spent_on_removed_tasks;
  std::optional<PlanningCounted> planning;
  std::string summary;
  double billed_usd = 0;  ///< A running sum, since a budget is checked at each step.
  std::optional<double> callers_budget_usd;
  // As the latest engine told them.
  std::optional<double> default_budget_usd;
  std::vector<std::string> unpriced;

  std::map<std::string, ProviderWait, std::less<>> waits;  ///< By worker.
  std::vector<SavedWorkspace> saved;
  std::vector<std::string> only;  ///< What the latest engine was limited to.

  [[nodiscard]] const TaskSpec& spec(TaskIndex task) const { return plan->tasks[task]; }
  /// Whether each attempt works on commits of its own, and a task is done only once they land on `branch`.
  [[nodiscard]] bool has_branch() const { return plan->uses_worktrees(); }
  [[nodiscard]] bool all_done() const;
  /// `why_unverified` gives the reason.
  [[nodiscard]] bool verified(TaskIndex task) const;
  /// Those of the task's checks that have been both red and green on one tree.
  [[nodiscard]] std::vector<Check> flaky_checks_of(TaskIndex task) const;

  [[nodiscard]] Spend spend() const;
  /// The caller's or the plan's, which may be `no_budget`.
  [[nodiscard]] std::optional<double> given_budget_usd() const {
    return callers_budget_usd ? callers_budget_usd : plan->budget_usd;
  }
  /// What the run stops at, which may be `no_budget`.
  [[nodiscard]] double bound_usd() const { return given_budget_usd().value_or(plan->default_budget_usd()); }
  /// The same for people, if there is one that matters.
  [[nodiscard]] std::optional<double> budget_usd() const {
    return is_limit(given_budget_usd()) ? given_budget_usd() : default_budget_usd;
  }
  [[nodiscard]] const ProviderWait* wait_of(std::string_view worker) const;
  [[nodiscard]] bool base_is_cleared() const;

  /// Null unless the task is waiting, and for that.
  template <class What>
  [[nodiscard]] const What* waiting(TaskIndex task) const {
    return graph.status(task) == TaskStatus::waiting ? std::get_if<What>(&*tasks[task].wait) : nullptr;
  }
  [[nodiscard]] const ProviderWait* provider_awaited_by(TaskIndex task) const;
  [[nodiscard]] bool waits_for_approval(TaskIndex task) const {
    return waiting<ForApproval>(task) != nullptr;
  }
  [[nodiscard]] bool waits_for_answer(TaskIndex task) const { return waiting<ForAnswer>(task) != nullptr; }

  /// Skipped on a person's word, and not just left out by `--only`.
  [[nodiscard]] bool is_set_aside(TaskIndex task) const {
    return graph.status(task) == TaskStatus::skipped && !tasks[task].cause.empty();
  }

  /// Set aside with a task that was dropped, or as that one.
  [[nodiscard]] bool is_dropped(TaskIndex task) const;
  /// Whether work is still to come for it, be that in a later run of the plan.
  [[nodiscard]] bool is_open(TaskIndex task) const {
    return !has_ended(graph.status(task)) ||
           (graph.status(task) == TaskStatus::skipped && !is_set_aside(task));
  }
  /// The commit of a done task in worktree isolation, else empty.
  [[nodiscard]] std::string commit_of(TaskIndex task) const;

  /// Whether the task of this landing is still in the plan, and done with it.
  [[nodiscard]] bool still_counts(const Landing& landing) const;

  /// The error suggests the nearest id.
  [[nodiscard]] Result<TaskIndex> find_task(std::string_view task) const;
};

}  // namespace tgrun
