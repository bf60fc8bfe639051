#pragma once

#include <string>
#include <string_view>

namespace tgrun {

/// One JSON text laid over another. Two objects are merged key by key; of any other two values, `over` stays.
/// A text that is not JSON, such as an empty one, gives way to the other.
[[nodiscard]] std::string merged_json(std::string_view under, std::string_view over);

}  // namespace tgrun
