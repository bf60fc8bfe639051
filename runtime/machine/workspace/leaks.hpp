#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/workspace/git.hpp"
#include "runtime/machine/workspace/tree_listing.hpp"

namespace tgrun {

/// Puts `[redacted]` in the place of each of the `secrets`, and of each private key, in the files and links
/// of `tree` that git is about to add, and gives those files. What the commit `start` holds anywhere is no
/// secret.
[[nodiscard]] Result<std::vector<std::string>> redact_leaks(const Git& git, const Path& tree,
                                                            const std::vector<std::string>& files,
                                                            const std::string& start,
                                                            std::vector<std::string> secrets);

/// The same for the paths of new `files`, which are renamed, also in that list. `listing` is that of `start`.
[[nodiscard]] Result<std::vector<std::string>> redact_names(const Git& git, const Path& tree,
                                                            std::vector<std::string>& files,
                                                            const std::string& start,
                                                            const TreeListing& listing,
                                                            std::vector<std::string> secrets);

/// For a message that names files.
[[nodiscard]] std::string without_secrets(std::string_view text, std::vector<std::string> secrets);

}  // namespace tgrun
