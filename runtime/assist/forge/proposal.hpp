#pragma once

#include <functional>
#include <string>
#include <vector>

#include "messages/engine_results.hpp"
#include "messages/error.hpp"
#include "messages/forge.hpp"
#include "runtime/assist/forge/pull_request_record.hpp"
#include "runtime/assist/forge/route.hpp"
#include "runtime/assist/forge/user_programs.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// A run's history, to be pushed and proposed.
struct Proposal {
  const RunState* state = nullptr;
  RunFolder folder;
  const Repository* repository = nullptr;
  const UserPrograms* programs = nullptr;
  DeliveredHistory history;
  /// Runs the done tasks' lasting checks on a commit, and gives those that are red.
  std::function<Result<std::vector<Finding>>(const std::string& commit)> find_red;
};

/// Pushes it to the run's own branch, and opens or updates the pull request. Each step looks at the forge and
/// the remote as they are, so a call that was cut short is simply made again.
[[nodiscard]] Result<PullRequest> propose(const Proposal& proposal, const PullRequestOptions& options);

/// The way that the run's branch has taken before, or else the usual one.
[[nodiscard]] Result<Route> route_of(const RunState& state, const Repository& repository,
                                     const UserPrograms& programs, const PullRequestRecord& record);

}  // namespace tgrun
