#pragma once

#include <string>
#include <vector>

#include "messages/error.hpp"
#include "runtime/process/launcher.hpp"

namespace tgrun {

/// The files that a run's tasks work on. All calls block, and may come from several threads.
class Workspace {
 public:
  virtual ~Workspace() = default;

  /// Saves the files as they are, and gives an id for that state.
  [[nodiscard]] virtual Result<std::string> checkpoint(const StopTokens& stop) = 0;

  /// A bounded diff from a checkpoint to the files as they are.
  [[nodiscard]] virtual Result<std::string> changes_since(const std::string& checkpoint,
                                                          const StopTokens& stop) = 0;

  /// A checkpoint that also holds the ignored files which going back to `checkpoint` would overwrite.
  [[nodiscard]] virtual Result<std::string> save_before_restoring(const std::string& checkpoint) = 0;

  /// Puts the files back to `checkpoint`, and gives those that it removed. Only what `saved` holds is
  /// removed.
  [[nodiscard]] virtual Result<std::vector<std::string>> restore(const std::string& checkpoint,
                                                                 const std::string& saved) = 0;
};

}  // namespace tgrun
