#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "runtime/base/concurrency/recent_values.hpp"
#include "runtime/base/text/redactions.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/history/commit_style.hpp"
#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/workspace/protection.hpp"
#include "runtime/machine/workspace/slot.hpp"
#include "runtime/machine/workspace/task_name_search.hpp"
#include "runtime/machine/workspace/workspace.hpp"

namespace tgrun {

/// Worktree isolation: each step runs in a slot, and only commits and artifacts leave one.
class Worktrees final : public Workspace {
 public:
  /// What becomes of the user's uncommitted files in submodules, which no base can hold.
  enum class Uncommitted : std::uint8_t { taken, left };

  /// What the user's clone lacks of `base` is fetched. `pools` holds the slots. `plan_file` is protected, if
  /// it is in the repository. `secrets` are kept out of commits, and are joined by those in the user's
  /// untracked files.
  [[nodiscard]] static Result<std::unique_ptr<Worktrees>> open(Repository repository, const std::string& base,
                                                               RunFolder folder, const Path& pools,
                                                               const Path& plan_file,
                                                               std::shared_ptr<Redactions> secrets,
                                                               const Warn& warn,
                                                               Uncommitted uncommitted = Uncommitted::taken);

  Result<CommitResult> checkpoint(const CheckpointOrder& order, const StopTokens& stop) override;
  Result<CommitResult> survey(const SurveyOrder& order, const StopTokens& stop) override;
  Result<CommitResult> merge(const MergeOrder& order) override;
  Result<CommitResult> land(const LandOrder& order) override;
  Result<BranchRebuilt> rebuild(const RebuildOrder& order) override;
  Result<CommitRange> whole_work(const std::vector<std::string>& commits) override;
  Result<std::unique_ptr<Lease>> lease(const Dispatch& dispatch, const ExecutorOrder* work,
                                       const RunSetup& run_setup) override;
  Result<> write_changes(const std::string& base, const std::string& commit, const Path& patch,
                         const StopTokens& stop) override;

 private:
  class SlotLease;

  Worktrees(Source source, RunFolder folder, SlotPool pool, Path plan_file,
            std::shared_ptr<Redactions> secrets);

  [[nodiscard]] Result<> list_included_files(const PathSet& left_out);
  [[nodiscard]] Protection protection_of(const Dispatch& dispatch) const;
  [[nodiscard]] Result<bool> run_shared_setup(const RunSetup& run_setup, StepPaths paths) const;
  [[nodiscard]] bool may_mount(const Dispatch& dispatch, const Slot& slot,
                               const std::vector<std::string>& folders);
  [[nodiscard]] Result<PathSet> edits_to_keep(const Dispatch& dispatch, PathSet edited);
  [[nodiscard]] Result<> salvage(Slot& slot) const;

  Source source_;
  const Repository& repository_ = source_.repository;
  RunFolder folder_;
  RunRefs refs_;
  SlotPool pool_;
  Path plan_file_;
  std::shared_ptr<Redactions> secrets_;
  std::vector<Path> checkouts_;
  CommitStyle style_;
  std::vector<std::string> included_;
  mutable TaskNameSearch task_name_;
  RecentValues<std::string> patches_;  ///< An executor's is asked for again by each reviewer.
  std::string base_;
  std::mutex setup_note_mutex_;
  std::once_flag has_refilled_caches_;
  std::once_flag has_tried_mounting_;
  bool can_mount_ = false;
};

}  // namespace tgrun
