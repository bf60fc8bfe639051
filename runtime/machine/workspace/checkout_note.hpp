#pragma once

#include <optional>
#include <string>

#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// What stays true of a run's working directory when its repository is moved.
struct CheckoutNote {
  std::string worktree;  ///< Which of the repository's it is in.
  std::string prefix;    ///< Where it lies in that.

  [[nodiscard]] static CheckoutNote of(const Repository& repository);
  [[nodiscard]] static std::optional<CheckoutNote> read(const RunFolder& folder);
  [[nodiscard]] Result<> write(const RunFolder& folder) const;

  [[nodiscard]] Path root_above(Path workdir) const;
};

}  // namespace tgrun
