#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/machine/process/mounts.hpp"
#include "runtime/machine/process/sandbox_way.hpp"

namespace tgrun {

/// On the engine's PATH, but in none of the folders that agents write. The system's comes before a bundle's,
/// as it may be the only one that is allowed to make namespaces.
[[nodiscard]] Result<Path> find_bubblewrap(std::span<const Path> distrusted);

/// The call of bubblewrap that makes these mounts, up to the command that it is to run in `directory`.
[[nodiscard]] std::vector<std::string> bubblewrap_command(const Path& program, const Mounts& mounts,
                                                          const Path& directory, SandboxWay way,
                                                          bool has_own_network);

}  // namespace tgrun
