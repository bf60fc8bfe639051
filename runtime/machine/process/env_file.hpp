#pragma once

#include <vector>

#include "messages/plan.hpp"
#include "runtime/base/io/file.hpp"

namespace tgrun {

/// The variables of a `.env` file, which has `NAME=value` a line. None if it cannot be read.
[[nodiscard]] std::vector<Variable> read_env_file(const Path& file);

}  // namespace tgrun
