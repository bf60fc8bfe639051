#pragma once

#include <functional>
#include <string>

#include "runtime/machine/workspace/tree_listing.hpp"

namespace tgrun {

enum class Sweep : std::uint8_t { remove, keep, look_inside };

/// Walks a checkout, and asks what becomes of each path that is not in `listing`, or not of the kind listed.
/// `git clean` would miss a nested .git, a FIFO, and a link that stands in for a tracked folder.
[[nodiscard]] Result<> sweep(const Path& tree, const TreeListing& listing,
                             const std::function<Sweep(const std::string& path, bool is_folder)>& decide);

}  // namespace tgrun
