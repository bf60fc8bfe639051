#pragma once

#include <vector>

#include "runtime/machine/history/chosen_work.hpp"

namespace tgrun {

/// One tree for each task, of which the last is the work's own.
///
/// A task's later landing joins its first one where it merges into every tree between. Otherwise the first
/// joins the later, so that a line which changed hands ends with the task that wrote it last. Either way a
/// task stays behind those that it depends on, and the trees before its first landing stay as they are.
[[nodiscard]] Result<std::vector<TaskTree>> squash_by_task(const Repository& repository,
                                                           const RunState& state, const ChosenWork& work);

}  // namespace tgrun
