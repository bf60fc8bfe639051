#pragma once

#include <optional>
#include <string_view>

#include "messages/dispatch.hpp"
#include "messages/path.hpp"
#include "messages/plan.hpp"
#include "runtime/attempt/steps/missing_tools.hpp"

namespace tgrun {

// Files of the user's that a red check, run in `directory`, could not use as they are.

/// A script without its execute bit, unless a task may be meant to give it that.
[[nodiscard]] std::optional<MissingTool> find_unrunnable_script(const Completed& check, const Plan& plan,
                                                                const Path& directory);

/// A pointer of Git LFS in the place of a file that the text names, or that a file named there does.
[[nodiscard]] std::optional<MissingTool> find_lfs_pointer(std::string_view text, const Path& directory);

}  // namespace tgrun
