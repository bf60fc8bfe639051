#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "messages/ids.hpp"

namespace tgrun {

/// Reads `500ms`, `90s`, `1h30m`, `2d`, or a bare number of seconds, up to ten years.
[[nodiscard]] std::optional<Duration> parse_duration(std::string_view text);

/// `40ms`, `2.5s`, `3m12s`, `1h30m`.
[[nodiscard]] std::string format_duration(Duration duration);

}  // namespace tgrun
