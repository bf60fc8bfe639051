#pragma once

#include <string_view>

#include "runtime/core/plan/document.hpp"

namespace tgrun {

/// Parses YAML or JSON, bare or inside one Markdown code fence. False when there is no tree to look at.
[[nodiscard]] bool parse_source(std::string_view text, Document& document, Diagnostics& diagnostics);

}  // namespace tgrun
