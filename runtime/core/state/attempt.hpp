#pragma once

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
  DispatchId dispatch{};
  std::string worker;
  Rare<Check> check;
  Rare<std::string> owner;  ///< At landing, the other task whose check it is.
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

  /// Whether the attempt could go on from it. A `must_fail_first` check does so by failing.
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

struct Attempt {
  enum class Status : std::uint8_t { open, passed, failed, discarded, asked };

  std::uint32_t number = 0;
  Status status = Status::open;
  std::uint64_t started_seq = 0;
  std::uint64_t ended_seq = 0;
  std::string failure;
  std::vector<StepRecord> steps;
  std::size_t proof_from = 0;  ///< Gate and review steps before this one were for an earlier contract.

  std::size_t landing_from = 0;                 ///< Landing steps before this one were cut short.
  std::size_t landings_before = 0;              ///< The checks of the landings after these bind it.
  Rare<std::vector<OwnedCheck>> landing_gate;   ///< What its latest candidate has to pass.
  std::shared_ptr<const StepBriefed> briefing;  ///< Of its latest executor, if that was told anything.

  bool is_supplied = false;
  bool is_approved = false;
  bool is_rejected = false;

  /// Whether an executor was started.
  [[nodiscard]] bool has_begun_work() const;

  /// The last finished step of this role that still counts, or null.
  [[nodiscard]] const StepRecord* last(Role role) const;

  /// The finished checks that still count, in order.
  [[nodiscard]] std::vector<const StepRecord*> gate(Role role = Role::gate) const;

  /// With which its executor stopped; empty if it asked nothing.
  [[nodiscard]] std::string_view question() const;

  /// The checkpoint's id, or empty if none was taken.
  [[nodiscard]] std::string checkpoint() const;

  // In worktree isolation; each is empty until it is known.
  [[nodiscard]] std::string base() const;
  [[nodiscard]] std::string work() const;
  [[nodiscard]] std::string landed() const;

 private:
  [[nodiscard]] std::size_t first_that_counts(Role role) const;
};

constexpr auto names_of(Attempt::Status /*tag*/) {
  return std::array{"open", "passed", "failed", "discarded", "asked"};
}

/// Whether `done` says more of this task than that its executor exited cleanly.
[[nodiscard]] bool is_verifiable(const Plan& plan, const TaskSpec& task);

}  // namespace tgrun
