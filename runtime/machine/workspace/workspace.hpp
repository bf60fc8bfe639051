#pragma once

#include <functional>
#include <memory>

#include "messages/engine_results.hpp"
#include "messages/path.hpp"
#include "messages/rebuild.hpp"
#include "messages/task.hpp"
#include "runtime/machine/process/launcher.hpp"

namespace tgrun {

/// Where a step's process runs.
struct StepPaths {
  Path directory;
  Path root;    ///< The tree that the step may change.
  Path caches;  ///< For its build tools. Executors never share them with checks.

  // In worktree isolation.
  Path checkout;                    ///< The user's own, which the step is kept from.
  std::vector<Path> objects;        ///< The parts of repositories that the slot's git reads.
  std::vector<Path> all_checkouts;  ///< The user's own, and the repository's other worktrees.
  std::vector<std::string> mount;   ///< If any, goes before its command line to show it the setup's files.
  Path service_files;  ///< For an executor: a list of what its services have made, which is not committed.

  Path shown;  ///< In a shared folder: a file outside it that the step may read.

  [[nodiscard]] bool is_own_copy() const { return !checkout.empty(); }
};

/// The files of a shared folder that were changed or removed while a reviewer had them.
struct Disturbance {
  std::vector<std::string> changed;
  /// Those that are the task's work, and were rewritten while no other task could have done it.
  std::vector<std::string> overwritten;
};

/// Files that a step, or a gate's steps in turn, may use for as long as this lives. The base class is a
/// plain folder, which holds no commits.
class Lease {
 public:
  explicit Lease(StepPaths paths) : paths_(std::move(paths)) {}
  virtual ~Lease() = default;

  [[nodiscard]] const StepPaths& paths() const { return paths_; }

  /// The files are there at once, but this comes before any process or callback that is to work on them.
  [[nodiscard]] virtual Result<> await_git() { return {}; }

  /// Whether its files are those of this commit, with no earlier work in them.
  [[nodiscard]] virtual Result<bool> began_as(const std::string& /*commit*/) const { return true; }
  /// Takes in what an executor did to the files, which may fail its step.
  [[nodiscard]] virtual Result<> take_work(const ExecutorOrder& /*order*/, ExecutorResult& /*result*/) {
    return {};
  }
  /// Then puts the commit of that work under the attempt's ref.
  [[nodiscard]] virtual Result<> save_work(const ExecutorOrder& /*order*/, ExecutorResult& /*result*/) {
    return {};
  }
  /// For a step that came to no result: keeps what an executor has done so far.
  virtual void save_unfinished_work() {}
  /// Lays a hold-out folder over the tree, in place of any before it. An empty path only lifts that one.
  [[nodiscard]] virtual Result<> show_holdout(const Path& /*folder*/, const Setup& /*setup*/) { return {}; }
  /// Lets the step read a file of the engine's, and gives the path at which it finds it.
  [[nodiscard]] virtual Result<Path> show_file(const Path& file) { return file; }
  /// The files in which work that was cut short, and saved, had a secret taken out.
  [[nodiscard]] virtual Result<std::vector<std::string>> redacted_since(const std::string& /*base*/) const {
    return std::vector<std::string>();
  }
  /// After a review in a copy of its own. In the sandbox it could not write, so nothing has to be read.
  [[nodiscard]] virtual Result<bool> is_unchanged(bool /*was_sandboxed*/) { return true; }
  /// Before a review outside the sandbox. The task's work is what has changed since the checkpoint `base`.
  virtual void watch_files(const std::string& /*base*/, const StopTokens& /*stop*/) {}
  /// After such a review.
  [[nodiscard]] virtual Result<Disturbance> disturbance(const StopTokens& /*stop*/) { return {}; }

 protected:
  void show(Path file) { paths_.shown = std::move(file); }
  void use_caches(Path caches) { paths_.caches = std::move(caches); }

 private:
  StepPaths paths_;
};

/// The files that a run's tasks work on. All calls block, and may come from several threads for different
/// tasks.
class Workspace {
 public:
  /// How a step comes by what the plan's `setup` makes.
  struct RunSetup {
    std::function<Result<bool>(const StepPaths&)> run;  ///< It says whether the setup succeeded.
    StopTokens stop;
    bool may_mount = false;  ///< Whether the step can do with files that only its own processes see.
  };

  virtual ~Workspace() = default;

  [[nodiscard]] virtual Result<CommitResult> checkpoint(const CheckpointOrder& order,
                                                        const StopTokens& stop) = 0;
  [[nodiscard]] virtual Result<CommitResult> survey(const SurveyOrder& order, const StopTokens& stop) = 0;
  [[nodiscard]] virtual Result<CommitResult> merge(const MergeOrder& order) = 0;
  [[nodiscard]] virtual Result<CommitResult> land(const LandOrder& order) = 0;
  [[nodiscard]] virtual Result<BranchRebuilt> rebuild(const RebuildOrder& /*order*/) { return no_branch(); }
  /// What these commits have changed together, without what lies between them.
  [[nodiscard]] virtual Result<CommitRange> whole_work(const std::vector<std::string>& /*commits*/) {
    return no_branch();
  }

  /// Readies the files for a step's process. `work` is null for a gate or a reviewer.
  [[nodiscard]] virtual Result<std::unique_ptr<Lease>> lease(const Dispatch& dispatch,
                                                             const ExecutorOrder* work,
                                                             const RunSetup& run_setup) = 0;

  /// Writes the git patch from `base` to `commit`, or in a shared folder to its files.
  [[nodiscard]] virtual Result<> write_changes(const std::string& base, const std::string& commit,
                                               const Path& patch, const StopTokens& stop) = 0;

 protected:
  static std::unexpected<Error> no_branch() {
    return cannot_go_on("internal error: a shared folder has no branch");
  }
};

}  // namespace tgrun
