#pragma once

#include <string>
#include <vector>

#include "messages/executor.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

// The work of a task with `red_until` never lands by itself. It is put on the tip as one commit, the base of
// the task that turns it green, and so is part of that task's landing.

struct RedBase {
  std::string commit;
  std::vector<std::string> conflicts;  ///< With the tip. The executor that starts from them resolves them.
};

[[nodiscard]] Result<RedBase> put_on_tip(const Repository& repository, const std::string& tip,
                                         const std::vector<std::string>& red_tests,
                                         const std::vector<std::string>& former_tips);

/// The files that such a base changes.
[[nodiscard]] Result<std::vector<std::string>> files_of_red_tests(const Repository& repository,
                                                                  const std::string& base);

/// Those of them that this executor has to leave alone.
[[nodiscard]] Result<std::vector<std::string>> protected_red_tests(const Repository& repository,
                                                                   const ExecutorOrder& order);

}  // namespace tgrun
