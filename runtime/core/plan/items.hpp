#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "messages/error.hpp"
#include "messages/plan.hpp"

namespace tgrun {

// A task with `for_each` is a fan-out. Each of its items gets a task that is made from its keys, and the
// fan-out itself waits for those. A log holds only the list, so how a task and its id are made here is part
// of the log's format.

/// The most that an item adds to its fan-out's id.
inline constexpr std::size_t max_item_id_bytes = 72;

/// The task of this id for one item.
[[nodiscard]] Result<TaskSpec> task_for_item(const Plan& plan, const TaskSpec& fan_out, Item item,
                                             std::string id);

/// Appends a task for each of `items` that the fan-out has none for.
[[nodiscard]] Result<> add_items(Plan& plan, TaskIndex fan_out, std::span<const std::string> items);

/// Items with much the same name get their ids by their order. This gives each the id that it had in an
/// earlier plan, and a new one none that another had. Nothing if that changes no id.
[[nodiscard]] std::optional<Plan> with_known_item_ids(const Plan& plan, const Plan& earlier);

/// Refuses a list that is past a limit, or holds what no process can be given.
[[nodiscard]] Result<> check_items(std::span<const std::string> items);

}  // namespace tgrun
