#pragma once

#include "runtime/machine/workspace/tree_edit.hpp"

namespace tgrun {

/// Where a file was committed with CRLF before an attribute asked for LF, `git add` changes every line of it,
/// even if nobody has. Of the `committed` versions of files that are in `tree`, this finds those, and hashes
/// their files as they are. `git` works in that tree.
[[nodiscard]] Result<std::map<std::string, std::string>> hash_unnormalised(const Git& git, const Path& tree,
                                                                           Leaves committed);

enum class Storing : std::uint8_t { no, yes };

/// Hashes the files with no conversion, and gives their ids by path.
[[nodiscard]] Result<std::map<std::string, std::string>> hash_as_they_are(
    const Git& git, const std::vector<std::string>& files, Storing storing = Storing::yes);

}  // namespace tgrun
