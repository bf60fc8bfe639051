#pragma once

#include "runtime/base/io/file.hpp"

namespace tgrun {

// Each lies beside the program or the library, or in the bin/ that the library was installed with.

[[nodiscard]] Result<Path> keeper_program();
[[nodiscard]] Result<Path> tgrun_program();

}  // namespace tgrun
