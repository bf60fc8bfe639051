#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "messages/ids.hpp"
#include "messages/plan.hpp"
#include "messages/status.hpp"
#include "messages/step_result.hpp"

// Everything that can happen in a run. These are stored: docs/event-log.md gives their format.

namespace tgrun {

inline constexpr std::uint32_t log_format = 1;

/// The rules of proof that this engine decides by. Those of version 1 have no survey, batch or closing gate.
inline constexpr std::uint32_t proof_rules = 4;

/// Where a run came from, by which later commands find it. All paths are absolute.
struct Origin {
  std::string plan_file;  ///< Empty for a plan that was not read from a file.
  std::string directory;
  std::string workdir;
};

struct RunCreated {
  static constexpr std::string_view type = "run_created";
  std::uint32_t format = log_format;
  RunId run;
  Origin origin;
  std::vector<Variable> inputs;  ///< The same plan with other values is another run.
};

/// The repository is at another path now.
struct RunMoved {
  static constexpr std::string_view type = "run_moved";
  Origin origin;
};

/// The first plan, or an edit of it.
struct PlanSet {
  static constexpr std::string_view type = "plan_set";
  std::shared_ptr<const Plan> plan;
  // What the edit reopens, for the reader. A replay works that out for itself.
  std::vector<std::string> redo;
  std::vector<std::string> regate;
  std::vector<std::string> dropped;  ///< The tasks that it lacks, and whose landings are to leave the branch.
};

/// The commit that a run in worktree isolation starts from. It is taken again until some work has started.
struct BaseSet {
  static constexpr std::string_view type = "base_set";
  std::string commit;
  std::string head;  ///< The same without the user's uncommitted files; empty before a first commit.
  std::vector<std::string> uncommitted;  ///< The first of those files.
  std::uint64_t uncommitted_count = 0;
  bool is_named = false;              ///< By --base.
  std::vector<std::string> left_out;  ///< Untracked credentials and package folders.
  std::string branch;                 ///< The full name of the branch that `head` was taken from, if any.
  bool has_remote = false;
};

/// The run's work is to move onto another base.
struct RebaseAsked {
  static constexpr std::string_view type = "rebase_asked";
  BaseSet base;
};

/// The branch has been made again: on the base that was asked for, and without the work that was dropped.
struct BranchRebuilt {
  struct Replayed {
    std::string was;
    std::string commit;
    std::string tree;
  };
  /// What a task has landed and the new branch lacks, as one commit on the tree that it was made for.
  struct TakenOff {
    std::string task;
    std::string work;
  };

  static constexpr std::string_view type = "branch_rebuilt";
  std::uint64_t kept = 0;  ///< So many of the first landings stay as they are.
  std::vector<Replayed> replayed;
  std::vector<TakenOff> taken_off;
};

/// Where a run's executors, gates and reviewers are started.
enum class Venue : std::uint8_t { local, slurm };
constexpr auto names_of(Venue /*tag*/) {
  return std::array{"local", "slurm"};
}

/// An engine takes the run up.
struct RunStarted {
  static constexpr std::string_view type = "run_started";
  std::uint32_t max_workers = 1;
  std::vector<std::string> only;  ///< If any, all but these and their dependencies are skipped.
  bool allow_red_base = false;
  bool has_sandbox = false;
  std::optional<double> budget_usd;  ///< The caller's. It holds until another, or the plan's, is set.
  std::optional<Venue> on;           ///< Likewise.
  bool is_for_submissions = false;   ///< Only submitted work is checked, and all other tasks stay pending.
  std::optional<std::uint32_t>
      rules;  ///< What follows is replayed by these rules of proof; else by version 1.
  std::optional<double> default_budget_usd;  ///< Where the run has no other, and a worker could cost money.
  std::vector<std::string> unpriced;         ///< The workers whose cost the run's budget may miss.
  bool is_for_branch = false;                ///< For a drop or a rebase: only tasks that have landed go on.
};

struct RunEnded {
  static constexpr std::string_view type = "run_ended";
  RunStatus status = RunStatus::interrupted;
  std::string cause;
  std::optional<int> signal;  ///< That cancelled it.
  bool is_late = false;       ///< A later engine writes it, so the run ended at the event before.
};

/// No step starts until the pause is lifted, also under a later engine.
struct RunPaused {
  static constexpr std::string_view type = "run_paused";
};

struct PauseLifted {
  static constexpr std::string_view type = "pause_lifted";
};

struct TasksAdded {
  static constexpr std::string_view type = "tasks_added";
  std::shared_ptr<const Plan> addition;  ///< As `Plan::extend` takes it.
  bool has_sandbox = false;
};

/// A fan-out's dependency has given its list. Each new item becomes a task, at the end of the plan.
struct ItemsListed {
  static constexpr std::string_view type = "items_listed";
  std::vector<std::string> items;
};

/// What it cost to make the plan, in a run of its own.
struct PlanningCounted {
  static constexpr std::string_view type = "planning_counted";
  RunId run;
  std::optional<Usage> usage;
};

/// The last word of whoever asked for the run. It proves nothing, and lapses when work reopens.
struct RunSummarized {
  static constexpr std::string_view type = "run_summarized";
  std::string summary;
};

/// The candidates that are in line now are gated together, on the last of them, and land together.
struct BatchOpened {
  static constexpr std::string_view type = "batch_opened";
};

/// The working directory is being put back to `checkpoint`; `saved` holds what it was before.
struct WorkspaceRestored {
  static constexpr std::string_view type = "workspace_restored";
  std::string checkpoint;
  std::string saved;
};

struct AttemptStarted {
  static constexpr std::string_view type = "attempt_started";
};

struct StepStarted {
  static constexpr std::string_view type = "step_started";
  Role role = Role::executor;
  DispatchId dispatch{};
  std::string contract;
  std::string worker;  ///< Empty unless a worker takes the step.
  std::string check;   ///< The gate's command.
  std::string commit;  ///< In worktree isolation, the commit that the step works on.
};

struct StepFinished {
  static constexpr std::string_view type = "step_finished";
  Role role = Role::executor;
  DispatchId dispatch{};
  StepResult result;
};

/// The step came to no result, through no fault of the executor. It is repeated at no charge.
struct StepLost {
  static constexpr std::string_view type = "step_lost";
  Role role = Role::executor;
  DispatchId dispatch{};
  Fault fault;
  std::optional<Usage> usage;
};

/// What a running step's worker has used so far.
struct StepUsage {
  static constexpr std::string_view type = "step_usage";
  DispatchId dispatch{};
  Usage usage;
};

enum class MemoryKind : std::uint8_t { lesson, fact, episode };
constexpr auto names_of(MemoryKind /*tag*/) {
  return std::array{"lesson", "fact", "episode"};
}

/// An entry of the project's memory, as a worker was told it.
struct Recollection {
  std::int64_t id = 0;
  MemoryKind kind = MemoryKind::lesson;
  std::string text;
};

/// What an executor's prompt holds beyond the plan.
struct StepBriefed {
  static constexpr std::string_view type = "step_briefed";
  DispatchId dispatch{};
  std::vector<std::string> skills;
  std::vector<Recollection> recalled;
};

/// A step has left the cluster's queue.
struct StepPlaced {
  static constexpr std::string_view type = "step_placed";
  DispatchId dispatch{};
  std::string node;
  std::string job;
};

/// The executor wants a tool that needs a person's word, and waits.
struct CallHeld {
  static constexpr std::string_view type = "call_held";
  DispatchId dispatch{};
  std::uint32_t call = 0;  ///< From 1, within the dispatch.
  std::string server;
  std::string tool;
  std::string arguments;
};

struct CallDecided {
  enum class Decision : std::uint8_t { rejected, approved, withdrawn };

  static constexpr std::string_view type = "call_decided";
  DispatchId dispatch{};
  std::uint32_t call = 0;
  Decision decision = Decision::rejected;
  std::string why;
};
constexpr auto names_of(CallDecided::Decision /*tag*/) {
  return std::array{"rejected", "approved", "withdrawn"};
}

/// The task's next step needs a worker whose provider has turned it away.
struct TaskWaiting {
  static constexpr std::string_view type = "task_waiting";
  std::string worker;
  std::string cause;
  Timestamp until;
};

struct AttemptFailed {
  static constexpr std::string_view type = "attempt_failed";
  std::string cause;
};

struct TaskDone {
  static constexpr std::string_view type = "task_done";
  std::string contract;
  bool verified = false;
  std::string commit;  ///< In worktree isolation, the one that landed.
};

/// The closing gate has found that this done task's landing broke the checks of others. It has to mend that.
struct TaskSentBack {
  static constexpr std::string_view type = "task_sent_back";
  std::vector<std::string> broke;
  std::string cause;
};

struct TaskFailed {
  static constexpr std::string_view type = "task_failed";
  std::string cause;
};

struct TaskBlocked {
  static constexpr std::string_view type = "task_blocked";
  std::string by;
};

/// The task has failed on a person's word, and only a retry reopens it.
struct TaskCancelled {
  static constexpr std::string_view type = "task_cancelled";
};

/// A person has set the task aside, until a retry.
struct TaskSkipped {
  static constexpr std::string_view type = "task_skipped";
  std::string by;  ///< The skipped task that it depends on; empty for the one that was named.
};

/// The same for a task that may be done. What it has landed is to leave the branch.
struct TaskDropped {
  static constexpr std::string_view type = "task_dropped";
  std::string by;
};

/// The attempt has passed its gate and review, and waits for a person.
struct ApprovalAsked {
  static constexpr std::string_view type = "approval_asked";
};

struct AttemptApproved {
  static constexpr std::string_view type = "attempt_approved";
  std::string contract;
  std::string commit;  ///< In worktree isolation, the work that was approved.
};

struct AttemptRejected {
  static constexpr std::string_view type = "attempt_rejected";
  std::string why;
};

/// The executor has stopped to ask. Its attempt ends at no charge, and the task waits, also past the run's
/// end.
struct QuestionAsked {
  static constexpr std::string_view type = "question_asked";
  std::string question;
};

struct QuestionAnswered {
  static constexpr std::string_view type = "question_answered";
  std::string answer;
  bool is_from_model = false;
};

/// A task that is failed, blocked, skipped or waits for an answer may run again, with a fresh count of
/// attempts.
struct TaskReopened {
  static constexpr std::string_view type = "task_reopened";
};

/// What the task's executor did no longer counts; a new attempt has to do it again.
struct WorkDiscarded {
  static constexpr std::string_view type = "work_discarded";
  std::string cause;
};

/// A word for the task's later executors and reviewers.
struct NoteAdded {
  static constexpr std::string_view type = "note_added";
  std::string note;
  bool is_from_model = false;
};

/// A person's commit, which takes the place of the executor's work in the next attempt.
struct WorkSupplied {
  static constexpr std::string_view type = "work_supplied";
  std::string commit;
};

/// Someone has done the task in the shared folder. This report takes the place of the next executor's.
struct ReportSubmitted {
  static constexpr std::string_view type = "report_submitted";
  std::string report;
};

struct TaskEdited {
  static constexpr std::string_view type = "task_edited";
  TaskEdit edit;
};

using EventBody =
    std::variant<RunCreated, PlanSet, RunStarted, RunEnded, WorkspaceRestored, AttemptStarted, StepStarted,
                 StepFinished, StepLost, AttemptFailed, TaskDone, TaskFailed, TaskBlocked, TaskReopened,
                 WorkDiscarded, BaseSet, NoteAdded, WorkSupplied, StepUsage, TaskWaiting, RunPaused,
                 PauseLifted, TasksAdded, TaskCancelled, TaskSkipped, ApprovalAsked, AttemptApproved,
                 AttemptRejected, PlanningCounted, RunSummarized, StepBriefed, CallHeld, CallDecided,
                 ReportSubmitted, TaskEdited, StepPlaced, QuestionAsked, QuestionAnswered, TaskSentBack,
                 BatchOpened, RunMoved, RebaseAsked, BranchRebuilt, TaskDropped, ItemsListed>;

struct Event {
  EventBody body;
  std::string task;           ///< Empty for an event of the whole run.
  std::uint32_t attempt = 0;  ///< From 1; 0 where none applies.
  std::uint64_t seq = 0;      ///< From 1, without gaps.
  Timestamp ts;

  [[nodiscard]] std::string_view type() const {
    return std::visit([](const auto& what) { return what.type; }, body);
  }

  template <class Body>
  [[nodiscard]] const Body* as() const {
    return std::get_if<Body>(&body);
  }
};

}  // namespace tgrun
