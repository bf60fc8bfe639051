#pragma once

#include <string>
#include <vector>

#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// What git neither tracks nor ignores in the user's checkout, and yet has no place in a commit: files of
/// credentials, package folders, and the logs of open databases. Nothing is hashed to find them.
[[nodiscard]] Result<PathSet> find_left_out(const Repository& repository);

/// The secret values in those of the checkout's `files` that hold credentials.
[[nodiscard]] std::vector<std::string> secrets_of_files(const Repository& repository, const PathSet& files);

}  // namespace tgrun
