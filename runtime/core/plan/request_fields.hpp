#pragma once

#include <string>
#include <string_view>

#include "messages/error.hpp"
#include "runtime/core/plan/fields.hpp"

namespace tgrun {

// The further fields that the built-in agent puts in each request, as the text of a JSON object.

/// From a worker's `request`. Empty if it has none.
[[nodiscard]] std::string read_request(const Field& field);

/// From an option's JSON. Errors name it as `source`.
[[nodiscard]] Result<std::string> parse_request(std::string_view json, std::string source);

}  // namespace tgrun
