#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tgrun {

/// What may be paths, in the sentences of a report that say that something was changed.
[[nodiscard]] std::vector<std::string> paths_claimed_as_changed(std::string_view report);

}  // namespace tgrun
