#pragma once

#include <string_view>

#include "runtime/core/plan/document.hpp"

namespace tgrun {

/// False when the text cannot be read to its end; `diagnostics` then says why.
[[nodiscard]] bool parse_yaml(std::string_view text, Document& document, Diagnostics& diagnostics);

}  // namespace tgrun
