#pragma once

#include <string_view>

#include "runtime/core/plan/document.hpp"

namespace tgrun {

/// False when the text cannot be read to its end; `diagnostics` then says why.
[[nodiscard]] bool parse_json(std::string_view text, Document& document, Diagnostics& diagnostics);

/// Whether the text is JSON as far as it is within the limits.
[[nodiscard]] bool is_json(std::string_view text);

}  // namespace tgrun
