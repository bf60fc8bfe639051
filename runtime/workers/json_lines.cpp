#include "runtime/workers/json_lines.hpp"

#include "runtime/io/lines.hpp"
#include "runtime/text/excerpt.hpp"

namespace tgrun {

Result<> read_json_lines(const Path& file, const std::function<void(JsonValue)>& take) {
  // A longer line, such as a huge tool result, is cut, and so is passed over as not being JSON.
  constexpr std::size_t max_line_bytes = std::size_t{8} << 20;
  if (!path_exists(file)) return {};
  simdjson::dom::parser parser;
  return read_lines(file, max_line_bytes, [&](const Line& line) {
    if (const JsonValue json = parser.parse(repair_utf8(line.text)); json.error() == simdjson::SUCCESS)
      take(json);
    return true;
  });
}

}  // namespace tgrun
