#pragma once

#include <memory>

#include "runtime/base/text/redactions.hpp"
#include "runtime/core/state/opening.hpp"
#include "runtime/machine/store/run_folder.hpp"
#include "runtime/machine/workspace/sources.hpp"
#include "runtime/machine/workspace/workspace.hpp"

namespace tgrun {

/// What a workspace is opened for.
struct WorkspaceRequest {
  const RunFolder* folder = nullptr;
  const RunState* state = nullptr;  ///< As the log has it so far.
  std::string base;                 ///< A name of the commit to start from, if not the user's files.
  std::string from;                 ///< A name of a person's commit.
  std::shared_ptr<Redactions> secrets;
  Warn warn;
  std::optional<std::string> rebase;  ///< As in a RunRequest.
};

/// The commit that a person names with `--from`, which has to share history with the run's `tip`.
[[nodiscard]] Result<std::string> resolve_supplied(const Repository& repository, const std::string& name,
                                                   const std::string& tip);

/// The real workspace for the plan's isolation. For worktrees it fills in the opening's base and supplied
/// commit, and puts the run's refs where the log has them.
[[nodiscard]] Result<std::unique_ptr<Workspace>> open_workspace(Launcher& launcher,
                                                                const WorkspaceRequest& request,
                                                                Opening& opening);

}  // namespace tgrun
