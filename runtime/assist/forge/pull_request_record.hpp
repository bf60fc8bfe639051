#pragma once

#include <string>
#include <vector>

#include "messages/error.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// What the forge cannot tell of a run's pull request. It lies in the run's folder, and is saved before the
/// step that it speaks of, so a call that was killed at any point can be made again.
struct PullRequestRecord {
  /// It counts only if the run has the task.
  struct FollowUp {
    std::string task;
    std::vector<std::string> subjects;  ///< The ids of comments, or the commit whose checks failed.
  };

  std::string push_remote;
  std::string target_remote;
  std::string head;  ///< What tgrun last set out to push.
  std::string base;  ///< Where the base branch was then.
  std::vector<std::string>
      pushed;                 ///< Each commit that it has brought to the branch. Only these may be replaced.
  std::string green;          ///< The last commit that was checked as it is pushed, and the log's `seq` then.
  bool is_own_draft = false;  ///< A draft because of the run, and not on a person's word.
  std::vector<FollowUp> follow_ups;

  [[nodiscard]] static Result<PullRequestRecord> load(const RunFolder& folder);
  [[nodiscard]] Result<> save(const RunFolder& folder) const;
};

}  // namespace tgrun
