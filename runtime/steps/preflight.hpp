#pragma once

#include <memory>

#include "messages/error.hpp"
#include "messages/plan.hpp"

namespace tgrun {

/// Finds what would fail every attempt on this machine, before anything is spent: a worker that is not named
/// or not installed, a variable that is not set, a context file that no earlier task could make.
[[nodiscard]] Result<> preflight(const std::shared_ptr<const Plan>& plan);

}  // namespace tgrun
