#include "actors/engine/run_repository.hpp"
#include "actors/engine/standalone_gate.hpp"
#include "runtime/attempt/steps/confinement.hpp"
#include "runtime/attempt/steps/verification.hpp"
#include "runtime/machine/workspace/worktrees.hpp"

namespace tgrun {

Result<std::vector<Finding>> Engine::verify(const RunId& run, VerifyAt at) {
  const RunRepository opened = TGRUN_TRY(RunRepository::open(run, *core_));
  const Plan& plan = *opened.state.plan;
  const Path& scratch = opened.scratch->path();
  const bool has_sandbox = TGRUN_TRY(settle_sandbox(
      plan, [&] { return core_->services.probe_sandbox(scratch / "probe"); }, core_->warner()));
  auto worktrees = TGRUN_TRY(Worktrees::open(opened.repository, opened.folder, scratch / "slots", {}));
  const RunGate gate = standalone_gate(*core_, plan, opened.folder, std::move(worktrees), has_sandbox);
  return verify_run(opened.state, opened.repository, gate, at == VerifyAt::tip);
}

}  // namespace tgrun
