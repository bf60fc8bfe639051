#pragma once

#include "runtime/machine/loader/task_reader.hpp"

namespace tgrun {

// What reading a plan shares with reading the tasks that are added to a run.

/// The plan inside `{"graph": ...}` or `{"cmd": "run", "args": {"graph": ...}}`.
[[nodiscard]] Node unwrap(Node root, Diagnostics& diagnostics);

[[nodiscard]] std::vector<Phase> read_phases(const Field& field);

/// Appends to the plan's tasks, and gives the locations of those that it read.
[[nodiscard]] PerTask<TaskLocations> read_tasks(const Field& tasks, const TaskReader& reader, Plan& plan);

void check_picks(const Staffing& picked, const Roster& roster, Diagnostics& diagnostics);

/// The log stores the plan, and should not hold those parts of the user's config that the run never uses.
void keep_what_is_used(Plan& plan, const Roster& roster);

}  // namespace tgrun
