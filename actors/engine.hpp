#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "actors/run.hpp"
#include "actors/services.hpp"
#include "runtime/state/rollback.hpp"
#include "runtime/store/store.hpp"

namespace spdlog {
class logger;
}

namespace tgrun {

inline constexpr std::uint32_t default_max_workers = 4;

struct EngineOptions {
  Store store;
  std::uint32_t max_workers = default_max_workers;  ///< For each run.
  std::shared_ptr<spdlog::logger> logger;           ///< Without one, the engine says nothing.
};

struct RunRequest {
  std::shared_ptr<const Plan> plan;
  /// By these two a later request finds the run. Without a plan file, only `resume` does.
  Path plan_file;
  Path directory;

  /// By default the latest run of this file in this working directory goes on, unless all of it is done.
  std::optional<RunId> resume;
  bool fresh = false;

  std::vector<std::string> only;   ///< Run just these tasks and their dependencies.
  std::vector<std::string> retry;  ///< Do these again, and leave other failed tasks failed.
  bool fail_fast = false;          ///< Stop the whole run at the first failed task.
  Subscriber subscriber;

  std::string note;  ///< A hint for the tasks to retry.
  // In worktree isolation.
  std::string from;  ///< A person's commit, to take as the next attempt of the tasks to retry.
  std::string base;  ///< The commit to start from, in place of the user's files.
  bool allow_red_base = false;

  std::optional<double> budget_usd;  ///< In place of the plan's. A resume keeps it.
  bool lifts_pause = false;          ///< Otherwise a run that was paused starts so.

  std::optional<Submission> submission;     ///< Check this work, and start no other task.
  std::optional<PlanningCounted> planning;  ///< For a new run, what its plan cost.
  bool keeps_guards = false;  ///< Refuse an edit of the plan that weakens a check of the run, as for a model.
  bool is_remembered = true;  ///< Whether the project's memory learns from it.
};

struct Restored {
  std::string checkpoint;
  std::string saved;  ///< The files as they were just before.
  std::vector<std::string> removed;
  std::vector<std::string> reopened;
};

/// Runs plans. The command line uses it as any other program would. Use it from one thread at a time.
class Engine {
 public:
  /// An engine on this machine.
  [[nodiscard]] static Result<std::unique_ptr<Engine>> create(EngineOptions options);

  Engine(EngineOptions options, Services services);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  /// Cancels the runs that are still going, and waits for them. They can be resumed.
  ~Engine();

  /// Returns once the run is under way. On an error no step has started.
  [[nodiscard]] Result<Run> start(const RunRequest& request);

  /// The state in which `start` would begin its first step. Nothing is written, and no worker is looked for.
  /// A run that is yet to be made has no id.
  [[nodiscard]] Result<RunState> foresee(const RunRequest& request) const;

  /// Steers a run of any process, or writes to its log if it has stopped, and says whether it is live. A
  /// retry only reopens a stopped run's task.
  [[nodiscard]] Result<bool> steer(const RunId& run, const Steering& steering);

  /// Puts the working directory of a run that is not live back to a checkpoint. What it held is saved first.
  [[nodiscard]] Result<Restored> restore(const RunId& run, const RestoreTarget& target);

 private:
  EngineOptions options_;
  Services services_;
  std::vector<Run> runs_;
};

}  // namespace tgrun
