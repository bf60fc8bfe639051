#include "runtime/io/lines.hpp"

namespace tgrun {

Result<> read_lines(const Path& path, std::size_t max_line_bytes,
                    const std::function<bool(const Line&)>& take, Line first) {
  std::string text;
  Line line = first;
  std::size_t position = first.offset;
  bool wanted = true;
  TGRUN_TRY(read_chunks(
      path,
      [&](std::string_view chunk) {
        while (wanted && !chunk.empty()) {
          const auto length = std::min(chunk.find('\n'), chunk.size());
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
  if (wanted && !text.empty()) take({text, line.number, line.offset, false});
  return {};
}

}  // namespace tgrun
