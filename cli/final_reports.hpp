#pragma once

#include <string>
#include <vector>

#include "cli/run_choice.hpp"

namespace tgrun::cli {

/// The tasks that nothing depends on, apart from skipped ones.
[[nodiscard]] std::vector<TaskIndex> final_tasks(const TaskGraph& graph);

/// The reports of those that are done, under their ids if there are several, in about `max_bytes`.
[[nodiscard]] Result<std::string> final_reports(const ChosenRun& run, std::size_t max_bytes);

}  // namespace tgrun::cli
