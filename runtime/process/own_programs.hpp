#pragma once

#include "runtime/io/file.hpp"

namespace tgrun {

// Each lies beside the running program, or else where it was built.

[[nodiscard]] Result<Path> keeper_program();
[[nodiscard]] Result<Path> tgrun_program();

}  // namespace tgrun
