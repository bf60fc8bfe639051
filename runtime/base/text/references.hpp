#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace tgrun {

/// Replaces each `#<id>` of `ids` by what `report_of` gives. What is put in is not looked at again.
[[nodiscard]] std::string substitute_references(
    std::string_view prompt, std::span<const std::string> ids,
    const std::function<std::string(std::string_view)>& report_of);

}  // namespace tgrun
