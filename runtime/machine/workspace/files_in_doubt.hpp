#pragma once

#include <string>
#include <vector>

#include "runtime/machine/workspace/checkout.hpp"

namespace tgrun {

/// Nothing tells whether a service or the executor has changed a file of the service's, so it is neither
/// committed nor thrown away. This copies those of the `paths` that git does not ignore into `folder`, and
/// gives the words for the user; empty if there is none.
[[nodiscard]] Result<std::string> keep_files_in_doubt(const Checkout& whole, std::vector<std::string> paths,
                                                      const Path& folder);

}  // namespace tgrun
