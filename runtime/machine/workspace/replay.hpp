#pragma once

#include <string>
#include <vector>

#include "messages/engine_results.hpp"
#include "messages/rebuild.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

// Taking commits from one line of a run to another. runtime/core/state/rebuild.hpp says when and why.

/// Makes the commits of the new branch, and moves the tip there.
[[nodiscard]] Result<BranchRebuilt> rebuild_branch(const Repository& repository, const RunRefs& refs,
                                                   const RebuildOrder& order);

/// Merges `work` into `ours`. Of a former line beneath the work, nothing comes along.
[[nodiscard]] Result<Repository::Merge> merge_work(const Repository& repository, const std::string& ours,
                                                   const std::string& work,
                                                   const std::vector<std::string>& former_tips);

struct Joined {
  CommitRange range;
  bool is_exact =
      true;  ///< Else two of them met another commit's lines, and those files have its changes too.
};

/// What these commits have changed together, on the parent of the first.
[[nodiscard]] Result<Joined> join_commits(const Repository& repository,
                                          const std::vector<std::string>& commits);

/// Whether `commit` has all that changed from `from` to `to` already, be it by a merge or as a copy.
[[nodiscard]] Result<bool> has_changes(const Repository& repository, const std::string& commit,
                                       const std::string& from, const std::string& to);

}  // namespace tgrun
