#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "messages/engine_results.hpp"
#include "runtime/core/state/run_state.hpp"
#include "runtime/machine/store/run_folder.hpp"

namespace tgrun {

/// The commits that a text speaks of, and what is known of them beyond the run's log.
struct ProposedWork {
  std::vector<DeliveredHistory::Commit> commits;
  std::vector<std::string> lacks;  ///< Files that the run's checks saw otherwise than the commits have them.
  bool is_checked = false;         ///< So the checks have run again, on the last of the commits.
  std::vector<Finding> red;        ///< There.
  std::string base;
  std::size_t base_moved_by = 0;
  std::size_t earlier_commits = 0;  ///< That the request holds besides, and the run started from.
  std::string repository_url;       ///< Only an issue of this one is closed.

  /// The run's own branch, as its log has it.
  [[nodiscard]] static ProposedWork of(const RunState& state);
};

[[nodiscard]] std::string pull_request_title(const RunState& state, const RunFolder& folder,
                                             const ProposedWork& work);

/// GitHub takes 65,536 characters, and GitLab more.
inline constexpr std::size_t max_request_bytes = 65'000;

/// The goal, the changes, the decisions, what is not verified, the evidence and the cost, in Markdown. Each
/// section has its share of `max_bytes`, and says how much it leaves out.
[[nodiscard]] std::string pull_request_text(const RunState& state, const RunFolder& folder,
                                            const ProposedWork& work,
                                            std::size_t max_bytes = max_request_bytes);

}  // namespace tgrun
