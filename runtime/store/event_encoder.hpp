#pragma once

#include <string>
#include <string_view>

#include "messages/events.hpp"

namespace tgrun {

/// Appends the event as one line of the log, line feed included.
void encode_event(const Event& event, std::string& out);

/// How a line ends whose text so far is `body`: `,"crc":"<CRC-32 of body>"}`.
[[nodiscard]] std::string seal_of(std::string_view body);

}  // namespace tgrun
