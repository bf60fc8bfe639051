#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace tgrun {

// What an engine's calls take and give for a forge: GitHub or GitLab. A merge request is a pull request here.

enum class PullRequestState : std::uint8_t { open, closed, merged };
constexpr auto names_of(PullRequestState /*tag*/) {
  return std::array{"open", "closed", "merged"};
}

/// The options of `tgrun pr`.
struct PullRequestOptions {
  std::string remote;  ///< To push to. Default: as before, or as git would.
  /// The branch to merge into. Naming it also lets through the user's own commits below the run's.
  std::string base;
  bool is_draft = false;       ///< Even if the run is done.
  bool opens_another = false;  ///< After one that was closed or merged.
  bool is_dry_run = false;     ///< Nothing changes on the forge.
};

/// A run's pull request. If it is not open, nothing was changed.
struct PullRequest {
  std::uint64_t number = 0;  ///< 0 in a dry run, if there is none yet.
  std::string url;
  PullRequestState state = PullRequestState::open;
  std::string repository;  ///< That it is in, as `owner/name`.
  std::string base;
  std::string remote;  ///< That has `branch`.
  std::string branch;
  std::string commit;  ///< The last of the run's history.
  std::size_t commits = 0;
  std::string title;
  std::string text;
  bool is_new = false;
  bool had_commit = false;  ///< Before this call.
  bool is_draft = false;
  std::string why_draft;  ///< Empty if the run gives no cause.
  /// How many commits the base has gained since the run's work was put on it, and the name to rebase onto.
  std::size_t base_moved_by = 0;
  std::string moved_base;
};

/// What has come back on a run's pull request.
struct PullRequestFeedback {
  PullRequestState state = PullRequestState::open;
  // The names of the CI checks of the commit that was pushed last.
  std::vector<std::string> passed;
  std::vector<std::string> pending;
  std::vector<std::string> failed;
  std::vector<std::string> stopped;      ///< Cancelled, or in need of a person.
  std::size_t comments = 0;              ///< That the new tasks answer.
  std::vector<std::string> passed_over;  ///< Who has commented, and is not known to have the right to write.
  /// For what no task of the run has taken up yet, as `parse_addition` reads them. Empty if there is nothing.
  std::string tasks;
};

struct Issue {
  std::string title;
  std::string goal;  ///< For a plan. It quotes the issue as material.
};

}  // namespace tgrun
