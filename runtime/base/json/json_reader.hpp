#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <simdjson.h>

#include "runtime/base/text/excerpt.hpp"

namespace tgrun {

using JsonValue = simdjson::simdjson_result<simdjson::dom::element>;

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

/// A cost that can be believed. Others could add up to infinity, which JSON, and so the log, cannot hold.
[[nodiscard]] inline std::optional<double> json_dollars(JsonValue json) {
  constexpr double most = 1e9;
  const auto amount = json_as<double>(json);
  return amount >= 0.0 && amount <= most ? amount : std::nullopt;
}

[[nodiscard]] inline bool json_flag_of(JsonValue json) {
  return json_as<bool>(json).value_or(false);
}

[[nodiscard]] inline bool is_there(JsonValue json) {
  return json.error() == simdjson::SUCCESS && !json.is_null();
}

/// An array's items; none for any other value.
[[nodiscard]] inline std::vector<JsonValue> json_items(JsonValue json) {
  std::vector<JsonValue> items;
  if (const auto array = json_as<simdjson::dom::array>(json)) {
    for (simdjson::dom::element item : *array)
      items.emplace_back(std::move(item));  // NOLINT(performance-move-const-arg): it takes no other.
  }
  return items;
}

/// The value as JSON text; empty if it is not there.
[[nodiscard]] inline std::string json_source(JsonValue json) {
  return is_there(json) ? simdjson::minify(json.value_unsafe()) : std::string();
}

/// Parses texts that need not be valid Unicode. A value lasts until the next call.
class JsonParser {
 public:
  [[nodiscard]] JsonValue parse(std::string_view text);

 private:
  simdjson::dom::parser parser_;
};

}  // namespace tgrun
