#pragma once

#include <string>

#include "runtime/base/io/file.hpp"
#include "runtime/core/plan/document.hpp"

namespace tgrun {

/// The bytes of a plan or config file, or of standard input for "-". Stops reading past the largest limit.
[[nodiscard]] Result<std::string> read_source(const Path& file);

/// Parses YAML or JSON, bare or inside one Markdown code fence. False when there is no tree to look at.
[[nodiscard]] bool parse_source(std::string_view text, Document& document, Diagnostics& diagnostics);

}  // namespace tgrun
