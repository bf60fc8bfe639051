#pragma once

#include <string>

#include "runtime/base/io/file.hpp"

namespace tgrun {

/// A line for each thing in a git patch that can make a gate green without the work being done: no change at
/// all, a test or build file that is edited or deleted, and an added marker that skips a test.
[[nodiscard]] Result<std::string> diff_warnings(const Path& patch);

}  // namespace tgrun
