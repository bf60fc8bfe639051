#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "messages/events.hpp"
#include "messages/rare.hpp"

namespace tgrun {

/// One dispatch of a step: running, finished with a result, or lost.
struct StepRecord {
  Role role = Role::executor;
  bool lost = false;
  bool expects_red = false;  ///< A check that goes well by failing.
  bool weighs_doubt =
      false;               ///< A review of only this: whether the task demands its change to the yardstick.
  std::uint16_t seat = 0;  ///< Of a review, among the task's reviewers.
  DispatchId dispatch{};
  std::string worker;
  Rare<Check> check;
  Rare<std::string> owner;  ///< The other task whose check it is.
  std::string commit;       ///< What it worked on.
  Timestamp started;
  std::optional<Timestamp> ended;
  std::uint64_t started_seq = 0;
  std::uint64_t ended_seq = 0;
  Rare<StepResult> result;                      ///< Of a lost step: its cause as the failure, and any usage.
  std::shared_ptr<const StepPlaced> placement;  ///< On a cluster, once it has left the queue.

  /// A result without a usage keeps what the worker had reported so far.
  void end(Timestamp when, std::uint64_t seq, StepResult outcome);

  [[nodiscard]] bool finished() const { return ended && !lost; }

  /// Whether the attempt could go on from it.
  [[nodiscard]] bool went_well() const;

  /// As users see it: `claude-12`, `run-3`.
  [[nodiscard]] std::string id() const;
};

/// A check, and the task that it belongs to.
struct OwnedCheck {
  std::string owner;
  Check check;

  bool operator==(const OwnedCheck&) const = default;
};

/// Stands for a CheckGroup.
enum class GroupKey : std::uint64_t {};

/// How a check went on a tree that an attempt starts from.
struct Baseline {
  bool is_green = false;
  std::optional<TestCounts> tests;
};

/// Checks to run on one tree, and the groups that their green proves.
struct GateList {
  std::vector<OwnedCheck> checks;
  std::vector<GroupKey> groups;
};

/// What only some attempts have.
struct AttemptDetails {
  std::vector<OwnedCheck> landing_checks;  ///< Under the first rules, what its latest candidate has to pass.
  std::shared_ptr<const StepRecord> red_at_landing;  ///< The check that its latest candidate has broken.
  bool is_red_on_own_work = false;  ///< That check is, by now. Then no executor could mend it.
  std::string landed;
  std::string gated_on;                   ///< The last commit of the batch that it landed in.
  std::vector<OwnedCheck> start_probes;   ///< The checks whose baseline was unknown at its survey.
  std::vector<std::string> test_editors;  ///< The tasks whose checks also run on its old tests.
  std::map<std::pair<std::string, std::string>, Baseline> baselines;  ///< By owner and command.
  std::vector<StepRecord> culprits;                                   ///< The steps that failed it.
  std::string doubt;                 ///< About its yardstick: why it failed, or was done unverified.
  std::uint64_t doubted_checks = 0;  ///< The contract's, for which that doubt holds.
  std::string landed_with;           ///< Under `red_until`, the other task's commit.
  std::string moved_work;            ///< What had landed, and was taken off the branch.
  std::string why_discarded;
};

struct Attempt {
  enum class Status : std::uint8_t { open, passed, failed, discarded, asked };

  std::uint32_t number = 0;
  Status status = Status::open;
  bool is_verified = false;  ///< As it was done. The closing gate has the last word.
  std::uint64_t started_seq = 0;
  std::uint64_t ended_seq = 0;
  std::string failure;
  std::vector<StepRecord> steps;
  std::size_t proof_from = 0;  ///< Gate and review steps before this one were for an earlier contract.

  std::size_t landing_from = 0;     ///< Landing steps before this one were cut short.
  std::size_t landings_before = 0;  ///< The checks of the landings after these bind it.
  Rare<AttemptDetails> details;
  std::shared_ptr<const StepBriefed> briefing;  ///< Of its latest executor, if that was told anything.

  bool is_supplied = false;
  bool is_left_behind = false;  ///< It failed only at an obstacle on a base that the run has since left.
  bool follows_one_left_behind = false;
  bool is_approved = false;
  bool is_rejected = false;
  bool is_sent_back = false;

  /// Whether an executor was started.
  [[nodiscard]] bool has_begun_work() const;

  /// Whether it needs no worker, since the work of an attempt that was left behind fits the new base.
  [[nodiscard]] bool keeps_work() const;

  /// The last finished step of this role that still counts, or null.
  [[nodiscard]] const StepRecord* last(Role role) const;

  /// The finished checks that still count, in order.
  [[nodiscard]] std::vector<const StepRecord*> gate(Role role = Role::gate) const;

  /// Of each reviewer, the last finished review that still counts. A doubt's is not among them.
  [[nodiscard]] std::vector<const StepRecord*> reviews() const;
  /// One of those that has not passed the work, or else the last review; null if there is none.
  [[nodiscard]] const StepRecord* deciding_review() const;
  /// Null before it is made, and for work that needs none.
  [[nodiscard]] const Survey* survey() const;

  /// The step that failed it, or else its last. Null if it has none.
  [[nodiscard]] const StepRecord* last_word() const;

  /// With which its executor stopped; empty if it asked nothing.
  [[nodiscard]] std::string_view question() const;

  /// The checkpoint's id, or empty if none was taken.
  [[nodiscard]] std::string checkpoint() const;

  // In worktree isolation; each is empty until it is known.
  [[nodiscard]] std::string base() const;
  [[nodiscard]] std::string work() const;
  [[nodiscard]] std::string work_to_land() const {
    return details->moved_work.empty() ? work() : details->moved_work;
  }
  [[nodiscard]] const std::string& landed() const { return details->landed; }
  /// Whether its latest merge has made the very tree that its gate ran on.
  [[nodiscard]] bool has_gated_candidate() const;

  /// Whether it had passed, and failed only because it conflicted with what other tasks landed.
  [[nodiscard]] bool has_lost_conflict() const;

  /// Whether its base is the tip with the work of tasks that are red until this one.
  [[nodiscard]] bool has_red_tests() const;

  /// Its landing starts again, with a merge.
  void forget_landing();

 private:
  [[nodiscard]] std::size_t first_that_counts(Role role) const;
};

constexpr auto names_of(Attempt::Status /*tag*/) {
  return std::array{"open", "passed", "failed", "discarded", "asked"};
}

/// Whether `done` says more of this task than that its executor exited cleanly.
[[nodiscard]] bool is_verifiable(const Plan& plan, const TaskSpec& task);

}  // namespace tgrun
