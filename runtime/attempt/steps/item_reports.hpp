#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "messages/item_list.hpp"
#include "messages/plan.hpp"
#include "runtime/machine/store/reports.hpp"

namespace tgrun {

// A fan-out reads its items from a report, and makes its own report of theirs.

/// Each line of a list is paid for, so an agent has to mark it as a code block. A script may print bare
/// lines. Empty if there is no doubt what the items are.
[[nodiscard]] std::string flaw_in_list(std::string_view report, WorkerKind author);

/// An item a line, each once.
[[nodiscard]] Result<std::vector<std::string>> read_list(const ListOrder& order, Reports& reports);

/// Each item's report under a heading. Each has an equal share of `max_bytes`.
[[nodiscard]] Result<std::string> join_reports(const Plan& plan, std::string_view fan_out, Reports& reports,
                                               std::size_t max_bytes);

}  // namespace tgrun
