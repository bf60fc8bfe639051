#pragma once

#include <functional>

#include "messages/engine_results.hpp"
#include "messages/plan.hpp"
#include "runtime/attempt/steps/check.hpp"

namespace tgrun {

/// The plan's files as they are now, for checks to run on.
struct RehearsalFiles {
  std::unique_ptr<Workspace> workspace;
  std::string commit;  ///< In worktree isolation.
};

/// `folder` stands in for a run's.
[[nodiscard]] Result<RehearsalFiles> open_rehearsal(const Plan& plan, Launcher& launcher,
                                                    const RunFolder& folder);

/// Runs the plan's setup and each of its gates, where and as a run would. No worker starts.
[[nodiscard]] Result<> rehearse(const std::shared_ptr<const Plan>& plan, const std::string& commit,
                                const RunGate& run_gate, const std::function<void(Symptom)>& tell);

}  // namespace tgrun
