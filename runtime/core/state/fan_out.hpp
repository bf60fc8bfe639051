#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/item_list.hpp"
#include "runtime/core/state/run_state.hpp"

namespace tgrun {

/// The tasks of a fan-out's items. Empty for any other task.
[[nodiscard]] std::vector<TaskIndex> items_of(const RunState& state, TaskIndex task);

/// The fan-out that the task is an item of.
[[nodiscard]] std::optional<TaskIndex> fan_out_of(const RunState& state, TaskIndex task);

/// Whether the task takes no more than its item from that dependency. Then its work stands when the list is
/// made again, or when an earlier fan-out over that list does another item.
[[nodiscard]] bool is_only_listed_by(const TaskSpec& task, const std::string& dependency);

/// Whether some fan-out takes its items from this task's report.
[[nodiscard]] bool gives_list(const RunState& state, TaskIndex task);

/// Whether the fan-out has all its items: they are in the plan, or it has taken them from the report.
[[nodiscard]] bool has_list(const RunState& state, TaskIndex fan_out);

/// Whether its dependency is done with a report that the fan-out has yet to take its items from.
[[nodiscard]] bool is_list_due(const RunState& state, TaskIndex fan_out);

/// For a fan-out whose list is due, if there is one. No task may start before that is read.
[[nodiscard]] std::optional<ListOrder> next_list_order(const RunState& state);

/// A list of what is left to do lacks the items that an earlier stage has done, and this one still has to do
/// them. Adds those, unless they have failed or were set aside in a stage up to this one.
[[nodiscard]] std::vector<std::string> with_items_under_way(const RunState& state, TaskIndex fan_out,
                                                            std::vector<std::string> items);

/// For an item that is dropped: only its work may have kept it in the list.
void take_list_again(RunState& state, TaskIndex item);

/// The plan with the tasks of a new list. An item that this lacks stays if it has come to anything, since a
/// list of what is left to do will lack all that is done. One that a person has set aside does not.
[[nodiscard]] Result<Plan> plan_with_list(const RunState& state, TaskIndex fan_out,
                                          const std::vector<std::string>& items);

/// How many of its items have each status.
[[nodiscard]] Progress progress_of_items(const RunState& state, TaskIndex fan_out);

/// As in "37 of 100 items done, 2 failed".
[[nodiscard]] std::string describe_items(const RunState& state, TaskIndex fan_out);

/// A fan-out is shown by what its items do, until all are done. One may be sent back even after that.
[[nodiscard]] TaskStatus shown_status(const RunState& state, TaskIndex task);

}  // namespace tgrun
