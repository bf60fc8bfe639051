#pragma once

#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "actors/engine/run.hpp"
#include "messages/callbacks.hpp"
#include "messages/engine_results.hpp"
#include "messages/forge.hpp"
#include "messages/plan_outline.hpp"

namespace caf {
class actor_system;
}

namespace spdlog {
class logger;
}

namespace tgrun {

inline constexpr std::uint32_t default_max_workers = 4;

struct EngineOptions {
  Storage store;
  std::uint32_t max_workers = default_max_workers;  ///< For all its runs together.
  std::shared_ptr<spdlog::logger> logger;           ///< Without one, the engine says nothing.
  Callbacks callbacks;
  /// For the plans that it loads, as `config.yaml` is for the command line. Default: none.
  Path config_file;
  /// The host's, which has to outlive it. Default: one of its own.
  caf::actor_system* actor_system = nullptr;
};

struct RunRequest {
  std::shared_ptr<const Plan> plan;  ///< With `resume`, it may be left out for the one in the run's log.
  /// By these two a later request finds the run. Without a plan file, only `resume` does.
  Path plan_file;
  Path directory;

  /// By default the latest run of this file in this working directory goes on, unless all of it is done.
  /// Even then it does if the plan was edited, and the work has not been taken.
  std::optional<RunId> resume;
  bool fresh = false;

  std::vector<std::string> only;   ///< Run just these tasks and their dependencies.
  std::vector<std::string> retry;  ///< Do these again, and leave other failed tasks failed.
  bool fail_fast = false;          ///< Stop the whole run at the first failed task.
  Subscriber subscriber;

  std::string note;  ///< For the executors and reviewers of the tasks to retry.
  // In worktree isolation.
  std::string from;  ///< A person's commit, to take as the next attempt of the tasks to retry.
  std::string base;  ///< The commit to start from, in place of the user's files.
  bool allow_red_base = false;

  std::optional<double> budget_usd;  ///< In place of the plan's; may be `no_budget`. A resume keeps it.
  bool lifts_pause = false;          ///< Otherwise a run that was paused starts so.

  std::optional<Submission> submission;     ///< Check this work, and start no other task.
  std::optional<PlanningCounted> planning;  ///< For a new run, what its plan cost.
  bool keeps_guards = false;  ///< For a model: it cannot weaken the run's checks, or raise its budget.
  bool is_remembered = true;  ///< Whether the project's memory learns from it.
  std::optional<Venue> on;    ///< By default where the run was before, or else on this machine.

  std::optional<TaskAnswer> answer;  ///< For a task that waits for one. Failed tasks then stay failed.

  // With either of these, only tasks that have landed go on, and failed ones stay failed.
  std::vector<std::string> drop;  ///< Take these off the branch, with what depends on them.
  /// Move the work onto this commit, or if it is empty, onto the branch that the base came from.
  std::optional<std::string> rebase;
};

/// A goal for a worker to plan, with the options of `tgrun plan`.
struct PlanningRequest {
  std::string goal;
  Path directory;                  ///< Where the plan is to work. Default: the current one.
  Staffing picked;                 ///< Who does and reviews the plan's tasks.
  std::string planner;             ///< Default: the picked workers.
  std::vector<std::string> tools;  ///< The servers that the plan may grant.
  std::string gate;                ///< A command that has to pass once all the work is done.
  std::optional<double> budget_usd;

  std::optional<RunId> resume;  ///< A planning of this goal that stopped short.
  std::string answer;           ///< To its question.
  /// Is given the planner's run once that is under way, to watch or cancel it.
  std::function<void(const Run&)> on_start;

  std::string
      setup;  ///< What prepares a checkout, or "none". Default: the planner's, or else the project's usual.
  bool tries_gate = false;  ///< Pay for no plan if the gate names a program that is not there.
};

/// How a planning ended: with a plan, with a question, or with neither, and then its run says why.
struct Planned {
  RunReport run;
  PlanningCounted cost;
  std::shared_ptr<const Plan> plan;
  std::string yaml;  ///< The plan, for a person to read and keep.
  std::string question;
};

enum class VerifyAt : std::uint8_t { own_commit, tip };
enum class DiffForm : std::uint8_t { patch, stat };

struct Services;
struct EngineCore;

/// Runs plans. The command line uses it as any other program would. Any thread may call it.
class Engine {
 public:
  /// An engine on this machine.
  [[nodiscard]] static Result<std::unique_ptr<Engine>> create(EngineOptions options);
  /// For tgrun's own simulator.
  Engine(EngineOptions options, Services services);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  /// Cancels the runs that are still going, and waits for them, their callbacks and their subscribers. They
  /// can be resumed.
  ~Engine();

  // A plan that can name this engine's callbacks. It works in the current directory unless it has a
  // `workdir`. An error holds all that is wrong with it, and warnings go to the logger. `inputs` are as for
  // `--set`.
  [[nodiscard]] Result<std::shared_ptr<const Plan>> make_plan(const PlanOutline& outline) const;
  [[nodiscard]] Result<std::shared_ptr<const Plan>> parse_plan(
      std::string_view yaml_or_json, const std::vector<Variable>& inputs = {}) const;
  [[nodiscard]] Result<std::shared_ptr<const Plan>> load_plan(const Path& file,
                                                              const std::vector<Variable>& inputs = {}) const;
  /// Tasks as `tgrun add` takes them, for a `Steering` of a run of `plan`.
  [[nodiscard]] Result<std::shared_ptr<const Plan>> parse_addition(std::string_view yaml_or_json,
                                                                   const Plan& plan) const;

  /// Has a worker write the plan for a goal, and waits for that. Nothing of the plan runs.
  [[nodiscard]] Result<Planned> plan(const PlanningRequest& request);

  /// Returns once the run is under way. On an error no step has started.
  [[nodiscard]] Result<Run> start(const RunRequest& request);

  /// The run as `start` would begin its first step. Nothing is written, and no worker is looked for. A run
  /// that is yet to be made has no id.
  [[nodiscard]] Result<RunReport> foresee(const RunRequest& request) const;
  /// What the executor of each task that is still to do would be told, with stand-ins for what only the run
  /// can give.
  [[nodiscard]] std::map<std::string, std::string> next_prompts(const RunReport& report) const;

  /// The runs in the store, the newest first.
  [[nodiscard]] std::vector<RunId> runs() const;
  /// A run of any process, live or stopped.
  [[nodiscard]] Result<RunReport> report(const RunId& run) const;
  /// The process whose engine has the run, if this one can see it.
  [[nodiscard]] std::optional<int> process_of(const RunId& run) const;

  /// Steers a run of any process, or writes to its log if it has stopped, and says whether it is live. A
  /// retry only reopens a stopped run's task.
  [[nodiscard]] Result<bool> steer(const RunId& run, Steering steering);
  /// The same, but a stopped run is left as it is.
  [[nodiscard]] Result<bool> steer_if_live(const RunId& run, Steering steering);

  // For a run in worktree isolation, live or stopped.

  /// Merges what has landed into the user's files. With a `branch`, it makes that of the tasks' commits
  /// instead, or moves it forward to them.
  [[nodiscard]] Result<Delivery> apply(const RunId& run, const std::string& branch = {},
                                       const ApplyOptions& options = {});
  /// Holds each done task's commit against the log, and runs its gate again in a new checkout.
  [[nodiscard]] Result<std::vector<Finding>> verify(const RunId& run, VerifyAt at = VerifyAt::own_commit);
  /// Writes into `file` what a task has changed, or with no task, all that has landed.
  [[nodiscard]] Result<CommitRange> diff(const RunId& run, const Path& file, const std::string& task = {},
                                         DiffForm form = DiffForm::patch) const;
  /// Of all tasks, or of these and what they need.
  [[nodiscard]] Result<DeliveredHistory> history(const RunId& run,
                                                 const std::vector<std::string>& tasks = {});
  [[nodiscard]] Result<BranchStatus> branch_status(const RunId& run) const;

  // Through the user's `gh` or `glab`.

  /// Pushes the run's history, and opens its pull request or brings that up to date.
  [[nodiscard]] Result<PullRequest> open_pull_request(const RunId& run,
                                                      const PullRequestOptions& options = {});
  /// Looks at its checks and comments once. They count as taken up when the run has the tasks that this
  /// gives.
  [[nodiscard]] Result<PullRequestFeedback> pull_request_feedback(const RunId& run);
  /// An issue of the repository around `directory`.
  [[nodiscard]] Result<Issue> issue(const Path& directory, std::uint64_t number) const;

  /// Puts the working directory of a run that is not live back to a checkpoint. What it held is saved first.
  [[nodiscard]] Result<Restored> restore(const RunId& run, const RestoreTarget& target);
  /// Lets the stopped runs whose repository was moved to around `directory` follow it, and gives them. A
  /// `named` run also comes from another worktree of that repository, if its own is gone.
  [[nodiscard]] Result<std::vector<RunId>> follow_move(const Path& directory, const RunId& named = {});

  /// Removes the stopped runs that were last written before `cutoff`, and the slots unused since then.
  [[nodiscard]] Pruned prune(Timestamp cutoff);
  /// Checks this machine and the workers, and with a plan its setup and gates too. No worker starts.
  void examine(const std::shared_ptr<const Plan>& plan, const std::function<void(Symptom)>& found);

  // The memory of the project around `directory`, whose entries are named by their ids.

  /// Makes a skill of a lesson that recurs, and gives its file.
  [[nodiscard]] Result<Path> accept_lesson(const Path& directory, std::int64_t lesson);
  [[nodiscard]] Result<> forget(const Path& directory, const std::vector<std::int64_t>& entries);
  [[nodiscard]] Result<> forget_all(const Path& directory);

 private:
  std::unique_ptr<EngineCore> core_;
};

/// Checks an events.ndjson, or that of a run's folder, and folds it up to the event `until_seq`. `subscriber`
/// is given each event on this thread. It needs no engine, and runs nothing.
[[nodiscard]] Result<RunReport> replay(const Path& log, const Subscriber& subscriber = {},
                                       std::uint64_t until_seq = std::numeric_limits<std::uint64_t>::max());

}  // namespace tgrun
