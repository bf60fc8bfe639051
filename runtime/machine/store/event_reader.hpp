#pragma once

#include <functional>

#include "messages/events.hpp"
#include "runtime/base/io/lines.hpp"

namespace tgrun {

/// A line of a log that is not blank.
struct LoggedEvent {
  Result<Event> event;
  std::size_t line_number = 0;
  std::size_t offset = 0;
  std::size_t end_offset = 0;  ///< Of its line feed.
  bool terminated = true;
};

/// Hands the lines from `first` on to `take`, in order and on the caller's thread, until it returns false.
/// Decoding takes longer than folding, so other threads decode a long log a little ahead.
[[nodiscard]] Result<> read_events(const Path& file, const std::function<bool(const LoggedEvent&)>& take,
                                   Line first);

}  // namespace tgrun
