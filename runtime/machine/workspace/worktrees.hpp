#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/workspace/slot.hpp"
#include "runtime/machine/workspace/workspace.hpp"

namespace tgrun {

/// Worktree isolation: each step runs in a slot, and only commits and artifacts leave one.
class Worktrees final : public Workspace {
 public:
  /// `pools` holds the slots. `plan_file` is protected, if it is in the repository.
  [[nodiscard]] static Result<std::unique_ptr<Worktrees>> open(Repository repository, RunFolder folder,
                                                               const Path& pools, const Path& plan_file);

  Result<StepResult> perform(const StepOrder& order, const StopTokens& stop) override;
  Result<Site> enter(const StepOrder& order, const StopTokens& stop, const RunSetup& run_setup) override;
  Result<> leave(const StepOrder& order, StepResult& result, bool was_sandboxed) override;
  void abandon(const StepOrder& order) override;
  Result<> write_changes(const StepOrder& order, const Path& patch, const StopTokens& stop) override;

 private:
  Worktrees(Repository repository, RunFolder folder, SlotPool pool, Path plan_file);

  [[nodiscard]] Result<> list_included_files();
  [[nodiscard]] Result<> ready(Slot& slot, const StepOrder& order,
                               const std::function<Result<bool>()>& run_setup);
  [[nodiscard]] Result<> take_work(const Slot& slot, const StepOrder& order, StepResult& result) const;
  [[nodiscard]] Result<> salvage(const Slot& slot) const;
  [[nodiscard]] std::unique_ptr<Slot> take_slot_of(TaskIndex task);
  void hold_slot_for(TaskIndex task, std::unique_ptr<Slot> slot);

  Repository repository_;
  RunFolder folder_;
  RunRefs refs_;
  SlotPool pool_;
  Path plan_file_;
  std::vector<Path> checkouts_;
  std::vector<std::string> included_;
  RecentListings listings_;
  std::mutex mutex_;
  std::map<TaskIndex, std::unique_ptr<Slot>> held_;
};

}  // namespace tgrun
