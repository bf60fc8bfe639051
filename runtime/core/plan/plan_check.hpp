#pragma once

#include <optional>
#include <string_view>

#include "messages/error.hpp"
#include "messages/plan.hpp"

namespace tgrun {

/// Empty if it can name a task, and so its files.
[[nodiscard]] std::string_view rule_broken_by_id(std::string_view id);

/// JSON has no words for infinity, so the log could not hold it.
[[nodiscard]] Result<> check_budget(std::optional<double> usd);

/// For a plan that may have been put together by hand: refuses the values that the loader never gives, and
/// that a run or its log cannot take.
[[nodiscard]] Result<> check_plan(const Plan& plan);

}  // namespace tgrun
