#pragma once

#include <optional>

#include "runtime/machine/store/run_folder.hpp"

namespace tgrun::cli {

/// Prints a task's logs from their start and then as they grow, until the task or the run has ended.
[[nodiscard]] Result<> follow_logs(const RunFolder& folder, const std::string& task,
                                   std::optional<std::uint32_t> only_attempt, bool raw);

}  // namespace tgrun::cli
