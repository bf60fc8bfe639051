#pragma once

#include "messages/dispatch.hpp"

namespace tgrun {

/// Merge a task's work onto the dispatch's commit, into a candidate.
struct MergeOrder {
  Dispatch dispatch;
  std::string work;
  std::string base;            ///< The tip that the work started from.
  std::string proof;           ///< For the commit's message: PASS, or what stands in for it.
  bool has_red_tests = false;  ///< The last commit of `base` is another task's work, which lands with this.
  std::vector<std::string> former_tips;  ///< Of the branch. The work may lie on one of those lines.
};

/// Move the run's tip to the dispatch's commit.
struct LandOrder {
  Dispatch dispatch;
};

/// What the engine's own work on the files made: a merge, a landing, or an attempt's checkpoint or survey.
struct CommitResult {
  std::string checkpoint;
  std::string commit;
  std::string tree;
  std::string failure;
  std::vector<std::string> conflicts;
  std::string base;
  std::optional<Survey> survey;

  [[nodiscard]] StepResult for_the_log() const {
    return {.output = checkpoint,
            .failure = failure,
            .commit = commit,
            .tree = tree,
            .conflicts = conflicts,
            .base = base,
            .survey = survey};
  }
};

}  // namespace tgrun
