#pragma once

#include <set>
#include <string>

#include "messages/task.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/workspace/protection.hpp"
#include "runtime/machine/workspace/repository.hpp"

// A run's line of commits: its base, a commit for each task, and the tip.
//
// A task's work is merged into a candidate (see Branch for the line that these form), which is gated
// unless its tree is the one that was gated already. Then the intent is synced to the log, the ref is moved,
// and the end is logged. The log is the truth: a resume puts the ref where the log has it, so a move that was
// cut off from its event is taken back and made again, and nothing lands twice.

namespace tgrun {

/// The commit that an attempt starts from: the tip, with any earlier work carried onto it.
[[nodiscard]] Result<CommitResult> start_attempt(const Repository& repository, const RunRefs& refs,
                                                 const CheckpointOrder& order);

/// The commit that would land, or the conflicts. Its message has none of the `secrets`.
[[nodiscard]] Result<CommitResult> make_candidate(const Repository& repository, const RunId& run,
                                                  const MergeOrder& order, const Protection& protection,
                                                  const std::vector<std::string>& secrets);

/// Moves the tip to `commit`, and the branch too unless it is checked out. A commit that somebody else has
/// put on either stays reachable under `displaced/`. The `own_commits` are known to be the run's.
[[nodiscard]] Result<> move_tip(const Repository& repository, const RunRefs& refs, const std::string& commit,
                                std::set<std::string> own_commits = {});

/// Deletes the run's refs. The branch stays, and so do displaced commits and a tip that the branch did not
/// follow.
[[nodiscard]] Result<> forget_run(const Repository& repository, const RunRefs& refs);

/// The first of these, in valid UTF-8.
[[nodiscard]] std::vector<std::string> for_an_event(const std::vector<std::string>& paths);

}  // namespace tgrun
