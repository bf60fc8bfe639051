#pragma once

#include <string_view>

#include "runtime/base/io/file.hpp"

namespace tgrun::agent {

/// The files that the agent's tools can reach.
struct Reach {
  Path root;       ///< Without links.
  Path directory;  ///< From which relative paths count.

  /// The real path that a model's text names, if that lies in the root.
  [[nodiscard]] Result<Path> locate(std::string_view name) const;
};

}  // namespace tgrun::agent
