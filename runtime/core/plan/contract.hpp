#pragma once

#include <string>

#include "messages/plan.hpp"

namespace tgrun {

/// What a task is asked to do and how that is checked, each as a hash. Proof counts only under the contract
/// that it was made for. Who does the work, how often and for how long is no part of it.
struct Contract {
  std::uint64_t work = 0;    ///< The prompt or command, dependencies, variables and context files.
  std::uint64_t checks = 0;  ///< The validation steps, and whether there is a review or an approval.

  [[nodiscard]] static Contract of(const Plan& plan, const TaskSpec& task);

  /// As events carry it: both hashes in hexadecimal.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_written_as(std::string_view text) const;
};

}  // namespace tgrun
