#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/events.hpp"

namespace tgrun {

/// One dispatch of a step: running, finished with a result, or lost.
struct StepRecord {
  Role role = Role::executor;
  bool lost = false;
  DispatchId dispatch{};
  std::string worker;
  std::string check;
  Timestamp started;
  std::optional<Timestamp> ended;
  std::uint64_t ended_seq = 0;
  StepResult result;  ///< Of a lost step: its cause as the failure, and any usage.

  [[nodiscard]] bool finished() const { return ended && !lost; }

  /// As users see it: `claude-12`, `run-3`.
  [[nodiscard]] std::string id() const;
};

struct Attempt {
  enum class Status : std::uint8_t { open, passed, failed, discarded };

  std::uint32_t number = 0;
  Status status = Status::open;
  std::uint64_t started_seq = 0;
  std::string failure;
  std::vector<StepRecord> steps;
  std::size_t proof_from = 0;  ///< Gate and review steps before this one were for an earlier contract.

  [[nodiscard]] const StepRecord* running() const;

  /// The last finished step of this role that still counts, or null.
  [[nodiscard]] const StepRecord* last(Role role) const;

  /// The finished checks that still count, in order.
  [[nodiscard]] std::vector<const StepRecord*> gate() const;

  /// The checkpoint's id, or empty if none was taken.
  [[nodiscard]] std::string checkpoint() const;
};

constexpr auto names_of(Attempt::Status /*tag*/) {
  return std::array{"open", "passed", "failed", "discarded"};
}

/// Where an attempt stands with its contract. This is the one definition of proof.
struct Standing {
  std::optional<Role> needs;               ///< The step to take next.
  const StepRecord* refuted_by = nullptr;  ///< The step that failed the attempt.

  [[nodiscard]] bool proven() const { return !needs && refuted_by == nullptr; }
};

[[nodiscard]] Standing standing_of(const Attempt& attempt, const Plan& plan, const TaskSpec& task);

/// Whether `done` says more of this task than that its executor exited cleanly.
[[nodiscard]] bool is_verifiable(const Plan& plan, const TaskSpec& task);

}  // namespace tgrun
