#pragma once

#include "runtime/attempt/steps/step.hpp"

namespace tgrun {

// An executor's rules. Both calls block.

/// Leases the task's files, and readies its command or briefs its worker.
[[nodiscard]] Result<std::unique_ptr<Runner>> prepare(const ExecutorOrder& order, Step& step,
                                                      const StopTokens& stop);

/// Looks for a question, keeps the report for the task's dependants, and takes the work in.
[[nodiscard]] Result<ExecutorResult> judge(const ExecutorOrder& order, Step& step, Reply reply,
                                           const StopTokens& stop);

}  // namespace tgrun
