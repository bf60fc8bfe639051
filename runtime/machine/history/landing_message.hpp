#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "messages/executor.hpp"
#include "messages/lander.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/history/commit_style.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

// A task's message is settled when its executor ends, since only then are its slot and the run's secrets at
// hand. The attempt's commit carries it to the landing, and the landing to the history that is delivered.

/// What an executor has said of its work.
struct WorkAccount {
  std::string report;
  std::vector<std::string> commits;  ///< The messages of those that it made in its slot, the oldest first.
  std::string tree;
  Path slot;
  std::vector<std::string> secrets;
};

/// For the commit of an attempt.
[[nodiscard]] Result<std::string> work_message(const Repository& repository, const RunRefs& refs,
                                               const CommitStyle& style, const ExecutorOrder& order,
                                               WorkAccount account);

/// That message, with the trailers that name the run, the task and its proof.
[[nodiscard]] Result<std::string> landing_message(const Repository& repository, const RunId& run,
                                                  const MergeOrder& order,
                                                  const std::vector<std::string>& secrets);

/// A landing's message for a commit that leads from one tree to the other. The files of the work may have
/// been renamed since, or be joined with more, or have its changes already.
[[nodiscard]] Result<std::string> message_between(const Repository& repository, const std::string& landed,
                                                  const std::string& from, const std::string& to);

/// From a landing's message, that for work which has been taken off the branch.
[[nodiscard]] std::string message_to_land_again(std::string_view landed);

}  // namespace tgrun
