#pragma once

#include "messages/error.hpp"
#include "messages/plan_outline.hpp"
#include "runtime/core/plan/document.hpp"

namespace tgrun {

/// Builds the tree that a file with these keys would have, so that the one loader checks it and fills in its
/// defaults. The plan is on line 1, and each task on a line of its own after it.
[[nodiscard]] Result<> build_document(const PlanOutline& outline, Document& document);

}  // namespace tgrun
