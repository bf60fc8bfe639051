#pragma once

#include <string>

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

  /// Puts the files back to `checkpoint`. `current` is a checkpoint just taken: only what it holds is
  /// deleted.
  [[nodiscard]] virtual Result<> restore(const std::string& checkpoint, const std::string& current) = 0;
};

}  // namespace tgrun
