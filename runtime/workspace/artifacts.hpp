#pragma once

#include "messages/plan.hpp"
#include "runtime/io/file.hpp"

namespace tgrun {

/// Copies the task's artifacts from its tree into `store`, by their paths from the repository's root, in
/// place of those of an earlier attempt. Gives the executor's fault if one is missing, else nothing.
[[nodiscard]] Result<std::string> keep_artifacts(const Path& tree, const std::string& prefix,
                                                 const TaskSpec& task, const Path& store);

}  // namespace tgrun
