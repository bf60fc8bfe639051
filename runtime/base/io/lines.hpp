#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "runtime/base/io/file.hpp"

namespace tgrun {

struct Line {
  std::string_view text;   ///< Without its line feed.
  std::size_t number = 0;  ///< From 1.
  std::size_t offset = 0;  ///< Of its first byte in the file.
  bool terminated = true;  ///< False for a last line that has no line feed.
};

enum class LongLine : std::uint8_t { cut, refuse };

/// Hands each line to `take` until it returns false. `max_line_bytes` bounds memory.
[[nodiscard]] Result<> read_lines(const Path& path, std::size_t max_line_bytes,
                                  const std::function<bool(const Line&)>& take, Line first = {.number = 1},
                                  LongLine long_line = LongLine::cut);

}  // namespace tgrun
