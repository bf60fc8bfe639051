#pragma once

#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/store/slot_pool.hpp"
#include "runtime/machine/workspace/shadow_git.hpp"
#include "runtime/machine/workspace/workspace.hpp"

namespace tgrun {

/// Shared isolation: every step runs in the working directory itself.
class SharedWorkspace final : public Workspace {
 public:
  SharedWorkspace(Launcher& launcher, const RunFolder& folder, const Path& workdir, SlotPool pool)
      : shadow_(launcher, folder, workdir, {}), pool_(std::move(pool)) {}

  /// Best effort: where no checkpoint can be taken, the step says why and the attempt goes on.
  Result<StepResult> perform(const StepOrder& /*order*/, const StopTokens& stop) override {
    const auto id = shadow_.checkpoint(stop);
    return id ? StepResult{.output = *id} : StepResult{.failure = repair_utf8(id.error().message)};
  }

  Result<Site> enter(const StepOrder& order, const StopTokens& /*stop*/,
                     const RunSetup& /*run_setup*/) override {
    return Site{order.plan->workdir, order.plan->workdir, pool_.caches(SlotPool::kind_for(order.step.role))};
  }

  Result<> leave(const StepOrder& /*order*/, StepResult& /*result*/, bool /*was_sandboxed*/) override {
    return {};
  }
  void abandon(const StepOrder& /*order*/) override {}

  Result<> write_changes(const StepOrder& order, const Path& patch, const StopTokens& stop) override {
    if (order.first_checkpoint.empty()) return bad_input("no checkpoint was taken");
    return shadow_.write_changes(order.first_checkpoint, patch, stop);
  }

 private:
  ShadowGit shadow_;
  SlotPool pool_;
};

}  // namespace tgrun
