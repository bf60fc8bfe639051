#pragma once

#include <optional>
#include <string>

#include "messages/path.hpp"
#include "messages/plan.hpp"
#include "messages/step_result.hpp"

namespace tgrun {

/// A program, a module or a file without which a check cannot start.
struct MissingTool {
  std::string cause;           ///< As in "the program jest is not found".
  std::string remedy;          ///< Whole sentences.
  bool is_dependency = false;  ///< It is well known or the project lists it, so no work makes it.
};

/// Reads the output of a check that was red before any work, in `directory`. It gives nothing for what a task
/// may be meant to write: a file, a module that is no known package, or whatever a task's words name.
[[nodiscard]] std::optional<MissingTool> find_missing_tool(const Exit& exit, std::string_view output,
                                                           const Plan& plan, const Path& directory);

}  // namespace tgrun
