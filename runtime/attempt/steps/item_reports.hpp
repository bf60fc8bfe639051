#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "messages/executor.hpp"
#include "messages/item_list.hpp"
#include "runtime/machine/store/reports.hpp"

namespace tgrun {

// A fan-out reads its items from a report, and makes its own report of theirs.

/// An item a line, each once. A worker's list may stand in a code block, or have bullets.
[[nodiscard]] std::vector<std::string> parse_list(std::string_view report, bool is_workers);

[[nodiscard]] Result<std::vector<std::string>> read_list(const ListOrder& order, Reports& reports);

/// Each item's report under a heading.
[[nodiscard]] Result<std::string> join_reports(const ExecutorOrder& order, Reports& reports);

}  // namespace tgrun
