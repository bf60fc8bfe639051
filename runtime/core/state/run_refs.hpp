#pragma once

#include <string>
#include <string_view>

#include "messages/ids.hpp"

namespace tgrun {

/// The names that a run has in the user's repository.
class RunRefs {
 public:
  explicit RunRefs(RunId run) : run_(std::move(run)) {}

  [[nodiscard]] std::string branch_name() const { return "tgrun/" + run_; }
  [[nodiscard]] std::string branch() const { return "refs/heads/" + branch_name(); }
  [[nodiscard]] std::string prefix() const { return "refs/tgrun/" + run_ + "/"; }
  [[nodiscard]] std::string tip() const { return prefix() + "tip"; }
  [[nodiscard]] std::string applied() const { return prefix() + "applied"; }
  [[nodiscard]] std::string delivered() const { return prefix() + "delivered"; }
  /// The tip when its pull request was seen to be merged.
  [[nodiscard]] std::string merged() const { return prefix() + "merged"; }
  /// Keeps a line that the branch has had, before or after it was made again.
  [[nodiscard]] std::string line(const std::string& tip) const { return prefix() + "lines/" + tip; }
  [[nodiscard]] std::string displaced(const std::string& commit) const {
    return prefix() + "displaced/" + commit;
  }

  /// What git does not allow in a name is written as %XX.
  [[nodiscard]] std::string attempt(std::string_view task, std::uint32_t number) const;

 private:
  RunId run_;
};

}  // namespace tgrun
