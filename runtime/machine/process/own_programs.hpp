#pragma once

#include <optional>

#include "runtime/base/io/file.hpp"

namespace tgrun {

// Each lies beside the program or the library, or in the bin/ that the library was installed with.

[[nodiscard]] Result<Path> keeper_program();
[[nodiscard]] Result<Path> tgrun_program();

/// In the portable archive and the wheel, the folder of all that their programs need to start. Its layout is
/// in cli/portable/starter.cpp.
[[nodiscard]] const std::optional<Path>& bundle_folder();

/// A program of that folder.
[[nodiscard]] std::optional<Path> bundled_program(const char* name);

}  // namespace tgrun
