#pragma once

#include <span>
#include <string>

#include "runtime/machine/store/run_folder.hpp"

// outputs/: the whole report of each task's latest executor, which dependants read as $TGRUN_OUTPUTS/<task>.

namespace tgrun {

/// Makes a step's output file the report, without copying it.
[[nodiscard]] Result<> link_report(const RunFolder& folder, std::string_view task, const Path& output);

/// An empty report leaves no file.
[[nodiscard]] Result<> write_report(const RunFolder& folder, std::string_view task, std::string_view report);

/// Bounded, and empty for a task that reported nothing.
[[nodiscard]] Result<std::string> read_report(const RunFolder& folder, std::string_view task,
                                              std::size_t max_bytes);

/// Gives each of `tasks` a file, so that a command can read a silent dependency like any other.
[[nodiscard]] Result<> provide_reports(const RunFolder& folder, std::span<const std::string> tasks);

/// Removes the empty files again, once nothing runs.
void remove_empty_reports(const RunFolder& folder);

}  // namespace tgrun
