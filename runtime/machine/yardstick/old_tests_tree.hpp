#pragma once

#include <string>

#include "messages/dispatch.hpp"
#include "messages/error.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// A commit on top of `commit`, in which a task's edits to tests are taken back.
[[nodiscard]] Result<std::string> commit_with_old_tests(const Repository& repository,
                                                        const std::string& commit, const OldTests& tests);

}  // namespace tgrun
