#pragma once

#include <array>
#include <string>
#include <string_view>

#include "messages/events.hpp"
#include "messages/steering.hpp"
#include "runtime/base/json/json_writer.hpp"

namespace tgrun {

/// Appends the event as one line of the log, line feed included.
void encode_event(const Event& event, std::string& out);

/// The same fields without the checksum, into an open object.
void write_event_fields(JsonWriter& json, const Event& event);

[[nodiscard]] std::string encode_steering(const Steering& steering);

/// How a line ends whose text so far is `body`: `,"crc":"<CRC-32 of body>"}`.
class Seal {
 public:
  static constexpr std::size_t size = sizeof R"(,"crc":"01234567"})" - 1;

  explicit Seal(std::string_view body);

  [[nodiscard]] std::string_view text() const { return {text_.data(), size}; }

 private:
  std::array<char, size> text_{};
};

}  // namespace tgrun
