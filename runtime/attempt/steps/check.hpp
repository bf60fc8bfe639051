#pragma once

#include "runtime/attempt/steps/step.hpp"

namespace tgrun {

// A gate's rules, for the check at the order's position. Both calls block.

/// A step that has the lease of the check before it goes on in that tree, since one check may build for the
/// next.
[[nodiscard]] Result<std::unique_ptr<Runner>> prepare(const GateOrder& order, Step& step,
                                                      const StopTokens& stop);

[[nodiscard]] Result<CheckResult> judge(const GateOrder& order, Step& step, Reply reply,
                                        const StopTokens& stop);

/// Runs a whole gate outside a run, and waits for it. `goes_on` hears of each check, and says whether to run
/// the next.
using RunGate =
    std::function<Result<>(GateOrder, const std::function<bool(const Check&, const StepResult&)>& goes_on)>;

}  // namespace tgrun
