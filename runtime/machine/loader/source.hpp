#pragma once

#include <string>

#include "runtime/base/io/file.hpp"
#include "runtime/core/plan/limits.hpp"

namespace tgrun {

/// The bytes of a plan or config file, or of standard input for "-". Stops reading past the largest limit.
[[nodiscard]] inline Result<std::string> read_source(const Path& file) {
  auto text = read_file(file, limits::json_bytes + 1);
  if (!text) return bad_input(std::move(text.error().message));
  return text;
}

}  // namespace tgrun
