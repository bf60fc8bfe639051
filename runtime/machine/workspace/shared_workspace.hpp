#pragma once

#include <mutex>
#include <set>

#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/store/slot_pool.hpp"
#include "runtime/machine/workspace/shadow_git.hpp"
#include "runtime/machine/workspace/workspace.hpp"

namespace tgrun {

/// Shared isolation: every step runs in the working directory itself.
class SharedWorkspace final : public Workspace {
 public:
  SharedWorkspace(Launcher& launcher, const RunFolder& folder, const Path& workdir, SlotPool pool)
      : shadow_(launcher, folder, workdir, {}), pool_(std::move(pool)), scratch_(folder.scratch()) {}

  /// Best effort: where no checkpoint can be taken, the step says why and the attempt goes on.
  Result<CommitResult> checkpoint(const CheckpointOrder& /*order*/, const StopTokens& stop) override {
    const auto id = shadow_.checkpoint(stop);
    if (!id && stop.terminate.stop_requested()) return bad_input("it was told to stop");
    return id ? CommitResult{.checkpoint = *id} : CommitResult{.failure = repair_utf8(id.error().message)};
  }

  Result<CommitResult> survey(const SurveyOrder& order, const StopTokens& stop) override;
  Result<CommitResult> merge(const MergeOrder& /*order*/) override { return no_branch(); }
  Result<CommitResult> land(const LandOrder& /*order*/) override { return no_branch(); }

  Result<std::unique_ptr<Lease>> lease(const Dispatch& dispatch, const ExecutorOrder* work,
                                       const RunSetup& run_setup) override;

  Result<> write_changes(const std::string& base, const std::string& /*commit*/, const Path& patch,
                         const StopTokens& stop) override {
    if (base.empty()) return bad_input("no checkpoint was taken");
    return shadow_.write_changes(base, patch, stop);
  }

 private:
  class FolderLease;

  ShadowGit shadow_;
  SlotPool pool_;
  Path scratch_;
  std::mutex mutex_;
  std::multiset<std::string> writers_;  ///< The tasks that hold a lease for a step that may write.
  std::uint64_t writers_so_far_ = 0;
};

}  // namespace tgrun
