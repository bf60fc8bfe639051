#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "cli/command.hpp"
#include "cli/engine_session.hpp"
#include "cli/plan_input.hpp"
#include "cli/run_choice.hpp"
#include "messages/forge.hpp"

namespace tgrun::cli {

/// `tgrun pr --follow`: has the run answer its pull request's failed checks and new comments, round after
/// round.
class Following {
 public:
  /// Pushes the run's work, and says so.
  using Push = std::function<Result<PullRequest>()>;

  [[nodiscard]] Arguments arguments();
  [[nodiscard]] Result<> check();
  /// Gives the exit status.
  [[nodiscard]] Result<int> follow(const RunChoice& run, const Push& push);

 private:
  [[nodiscard]] Result<> await_stop(const RunChoice& run) const;
  /// Those that answer the pull request, if any are in hand. Gives the run's exit status.
  [[nodiscard]] Result<int> finish_tasks(const RunChoice& run) const;
  /// Until it gives tasks, or there is nothing more to wait for.
  [[nodiscard]] Result<PullRequestFeedback> await_feedback(const RunId& run, bool has_just_pushed);
  [[nodiscard]] Result<> add_tasks(const RunChoice& run, const PullRequestFeedback& feedback) const;
  void tell(const PullRequestFeedback& feedback);

  EngineSession session_;
  PlanInput input_{.file = "the pull request's tasks"};
  std::string rounds_option_;
  std::string wait_option_;
  std::string interval_option_;
  std::uint32_t max_rounds_ = 5;
  Duration wait_{};
  Duration interval_ = std::chrono::seconds(20);
  std::string told_checks_;
  std::set<std::string> told_authors_;
};

}  // namespace tgrun::cli
