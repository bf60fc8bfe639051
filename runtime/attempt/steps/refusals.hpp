#pragma once

#include "runtime/attempt/steps/confinement.hpp"

namespace tgrun {

/// Adds the hosts that the process was refused. If it failed, and seems to have missed a host, a variable or
/// a path, also says so, with the line that would allow it.
void explain_refusals(const Confinement& confinement, Completed& completed);

/// For a process that has that advice: whether it shows more than a chance mention, or a host that it can do
/// without.
[[nodiscard]] bool is_failure_from_refusal(const Confinement& confinement, const Completed& completed);

/// The same advice for a command that has not run, going by what it names. Empty if it will miss none of
/// that.
[[nodiscard]] std::string foresee_refusals(const Confinement& confinement);

}  // namespace tgrun
