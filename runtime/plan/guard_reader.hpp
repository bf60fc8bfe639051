#pragma once

#include <optional>
#include <set>

#include "runtime/io/file.hpp"
#include "runtime/plan/fields.hpp"

namespace tgrun {

/// Reads the keys that fence a task in: isolation, sandbox, setup, protect, artifacts and holdout.
class GuardReader {
 public:
  GuardReader(const Path& plan_file, Path workdir);

  /// Paths or patterns below the working directory, without a leading `./` or a trailing `/`.
  [[nodiscard]] std::vector<std::string> paths(const Field& field);

  [[nodiscard]] std::optional<SandboxSpec> sandbox(const Field& field, const SandboxSpec& wider);
  [[nodiscard]] Setup setup(const Field& field);
  [[nodiscard]] std::string holdout(const Field& field);

  /// Once all tasks are read: decides the isolation, and refuses the guards that it cannot give.
  void settle(const Field& isolation, Plan& plan) const;

 private:
  [[nodiscard]] Isolation choose_isolation(const Field& field, const Plan& plan) const;

  Path plan_folder_;
  Path workdir_;
  std::optional<Path> repository_;
  std::vector<Field> need_worktrees_;
  std::vector<Field> sandbox_turned_off_;
  std::set<std::string> holdouts_;
};

}  // namespace tgrun
