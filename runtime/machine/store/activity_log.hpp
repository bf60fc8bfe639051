#pragma once

#include <optional>
#include <span>
#include <string>

#include "messages/step_result.hpp"
#include "runtime/base/io/file.hpp"
#include "runtime/base/json/json_writer.hpp"

namespace tgrun {

/// One thing that a worker reported doing.
struct Activity {
  enum class Kind : std::uint8_t { model, tool, result, note };

  Kind kind = Kind::note;
  std::string name;  ///< Of the model or the tool.
  std::string text;  ///< An excerpt of a tool's input or result.
  std::optional<Usage> usage;
};
constexpr auto names_of(Activity::Kind /*tag*/) {
  return std::array{"model", "tool", "result", "note"};
}

void write_activity_fields(JsonWriter& json, const Activity& activity);

/// A JSON object a line.
[[nodiscard]] Result<> append_activity(const Path& file, std::span<const Activity> activities);

[[nodiscard]] std::optional<Activity> parse_activity(std::string_view line);

/// A missing file has none.
[[nodiscard]] std::vector<Activity> read_activity(const Path& file);

/// "tool exec: make test". A text of several lines stays so.
[[nodiscard]] std::string describe_activity(const Activity& activity);

}  // namespace tgrun
