#pragma once

#include <string_view>

#include <simdjson.h>

#include "messages/error.hpp"
#include "messages/events.hpp"
#include "messages/steering.hpp"

namespace tgrun {

/// Reads lines of the log, reusing its buffers from one to the next.
class EventDecoder {
 public:
  /// Refuses a line of a newer format, with a wrong checksum, or that is no event.
  [[nodiscard]] Result<Event> decode(std::string_view line);

  /// What a log's first line says of its origin, even if the line is damaged or of a newer format.
  [[nodiscard]] Result<Event> peek(std::string_view line);

  [[nodiscard]] Result<Steering> decode_steering(std::string_view text);

 private:
  [[nodiscard]] Result<simdjson::dom::element> parse(std::string_view line);

  simdjson::dom::parser parser_;
};

}  // namespace tgrun
