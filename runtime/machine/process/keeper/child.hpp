#pragma once

#include <utility>
#include <vector>

#include <sys/types.h>

#include "runtime/machine/process/process.hpp"

namespace tgrun::keeper {

/// Which descriptor the child gets under which number. One that is negative is left out.
using Redirections = std::vector<std::pair<int, int>>;

/// Starts the spec's program in a process group apart from ours, with no signal blocked. Gives its id, or 0
/// with the cause in errno. Only for a process that has no signal handlers.
[[nodiscard]] pid_t start_child(const ProcessSpec& spec, const Redirections& redirections);

}  // namespace tgrun::keeper
