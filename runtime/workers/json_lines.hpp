#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include <simdjson.h>

#include "runtime/io/file.hpp"

namespace tgrun {

using JsonValue = simdjson::simdjson_result<simdjson::dom::element>;

/// Hands `take` each line of an agent's output that is JSON. A missing file has none.
[[nodiscard]] Result<> read_json_lines(const Path& file, const std::function<void(JsonValue)>& take);

/// The value, if it is there and of that type.
template <class T>
[[nodiscard]] std::optional<T> json_as(JsonValue json) {
  T value{};
  return std::move(json).get(value) == simdjson::SUCCESS ? std::optional(value) : std::nullopt;
}

[[nodiscard]] inline std::string_view json_text(JsonValue json) {
  return json_as<std::string_view>(json).value_or("");
}

[[nodiscard]] inline std::uint64_t json_count(JsonValue json) {
  constexpr std::uint64_t most = std::uint64_t{1} << 40;  // Sums of these stay within a signed 64-bit number.
  return std::min(json_as<std::uint64_t>(json).value_or(0), most);
}

}  // namespace tgrun
