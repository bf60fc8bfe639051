#pragma once

#include <string>

#include "runtime/core/state/run_state.hpp"

namespace tgrun::cli {

[[nodiscard]] std::vector<std::string_view> ids_of(const TaskGraph& graph, std::span<const TaskIndex> tasks);
[[nodiscard]] std::vector<TaskIndex> active_tasks(const TaskGraph& graph);

/// "3 done (1 unverified), 1 failed".
[[nodiscard]] std::string describe_progress(const RunState& state);

/// Why the task is as it is, or what it is at.
[[nodiscard]] std::string note_on(const RunState& state, TaskIndex task);

/// "until 14:05:30 (in 2m): claude was turned away: …".
[[nodiscard]] std::string describe_wait(Timestamp until, Timestamp now, std::string_view cause);

/// "Run <id> (<name>) failed: 3 done, 1 failed".
[[nodiscard]] std::string run_headline(const RunState& state);

/// A line that names the tasks which have a commit on the branch but are no longer done; empty if there is
/// none.
[[nodiscard]] std::string describe_stale_commits(const RunState& state);

/// The headline and a row for each task.
[[nodiscard]] std::string task_table(const RunState& state, std::span<const TaskIndex> tasks);

/// A fan-out has one row.
[[nodiscard]] std::string status_view(const RunState& state);

}  // namespace tgrun::cli
