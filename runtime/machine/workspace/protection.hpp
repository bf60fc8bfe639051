#pragma once

#include <set>
#include <string>
#include <vector>

#include "messages/plan.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// The paths that a task may not change: those of `protect`, the plan file, and the scripts of workers.
class Protection {
 public:
  Protection(const Repository& repository, const Plan& plan, const TaskSpec& task, const Path& plan_file);

  /// `path` counts from the repository's root.
  [[nodiscard]] bool covers(std::string_view path) const;

  [[nodiscard]] Result<std::vector<Repository::Change>> breaches(const std::string& from,
                                                                 const std::string& to) const;

 private:
  const Repository* repository_;
  std::vector<std::string> patterns_;
  std::set<std::string, std::less<>> files_;
};

}  // namespace tgrun
