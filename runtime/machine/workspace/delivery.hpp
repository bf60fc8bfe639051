#pragma once

#include <string>
#include <vector>

#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/history/chosen_work.hpp"
#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/workspace/artifacts.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// The trees between which the current branch is about to move.
struct FastForward {
  std::string from;
  std::string to;
  bool has_base = false;  ///< All that it gains is the run's work.
};

/// Merges the work into the user's files as they are now: the only code that changes them. Their index, HEAD
/// and branches stay as they are.
[[nodiscard]] Result<Delivery> apply_to_checkout(const Repository& repository, const RunState& state,
                                                 const RunFolder& folder, const ChosenWork& work,
                                                 const FastForward* forward = nullptr);

[[nodiscard]] Delivery delivery_of(std::vector<Repository::Change> changes);

}  // namespace tgrun
