#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tgrun {

/// Whether it has only letters, digits, `_` and `-`, and begins with a letter.
[[nodiscard]] bool is_placeholder_name(std::string_view name);

/// Each `name` of a `${name}` in the text. `$${name}` is none.
[[nodiscard]] std::vector<std::string_view> placeholders_in(std::string_view text);

/// Replaces each `${name}` that has a value, in one pass, so that nothing in a value is looked at. What lies
/// between them goes through `rest`.
[[nodiscard]] std::string fill_placeholders(
    std::string_view text, const std::function<std::optional<std::string>(std::string_view)>& value_of,
    const std::function<std::string(std::string_view)>& rest);

}  // namespace tgrun
