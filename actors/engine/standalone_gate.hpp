#pragma once

#include "actors/engine/engine_core.hpp"
#include "runtime/attempt/steps/check.hpp"

namespace tgrun {

/// The Gate actor of a run, for a caller that has no run and waits for it. Its checks keep their logs in
/// `folder`.
[[nodiscard]] RunGate standalone_gate(const EngineCore& engine, const Plan& plan, RunFolder folder,
                                      std::unique_ptr<Workspace> workspace, bool has_sandbox);

}  // namespace tgrun
