#pragma once

#include <vector>

#include "messages/worker_spec.hpp"
#include "runtime/agent/tool.hpp"
#include "runtime/process/command_policy.hpp"

namespace tgrun::agent {

/// The files that the agent's tools can reach.
struct Reach {
  Path root;       ///< Without links.
  Path directory;  ///< From which relative paths count.

  /// The real path that a model's text names, if that lies in the root.
  [[nodiscard]] Result<Path> locate(std::string_view name) const;
};

/// read, search and tree; write and patch; exec.
[[nodiscard]] std::vector<Tool> workspace_tools(const Reach& reach, Abilities can,
                                                const CommandPolicy& policy);

}  // namespace tgrun::agent
