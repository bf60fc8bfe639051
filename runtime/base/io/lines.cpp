#include "runtime/base/io/lines.hpp"

#include <fmt/format.h>

namespace tgrun {

Result<> read_lines(const Path& path, std::size_t max_line_bytes,
                    const std::function<bool(const Line&)>& take, Line first, LongLine long_line) {
  std::string text;
  Line line = first;
  std::size_t position = first.offset;
  bool wanted = true;
  bool is_refused = false;
  TGRUN_TRY(read_chunks(
      path,
      [&](std::string_view chunk) {
        while (wanted && !chunk.empty()) {
          const auto length = std::min(chunk.find('\n'), chunk.size());
          is_refused = long_line == LongLine::refuse && text.size() + length > max_line_bytes;
          if (is_refused) return false;
          // Doubling would overshoot the limit, with the old copy still held.
          if (text.size() > max_line_bytes / 4) text.reserve(max_line_bytes);
          text += chunk.substr(0, std::min(length, max_line_bytes - text.size()));
          position += length;
          if (length == chunk.size()) break;
          chunk.remove_prefix(length + 1);
          line.text = text;
          wanted = take(line);
          line = {.number = line.number + 1, .offset = ++position};
          text.clear();
        }
        return wanted;
      },
      first.offset));
  if (is_refused) {
    return cannot_go_on(fmt::format("{}:{}: the line is longer than {} MiB", path.native(), line.number,
                                    max_line_bytes >> 20U));
  }
  if (wanted && !text.empty()) take({text, line.number, line.offset, false});
  return {};
}

}  // namespace tgrun
