#pragma once

#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

// Git LFS. git-lfs itself converts a slot's files, as the filter that Repository sets up.

inline constexpr std::string_view lfs_pointer_start = "version https://git-lfs.github.com/spec/v1\n";

/// Whether the commit's attributes send any file there.
[[nodiscard]] Result<bool> uses_lfs(const Repository& repository, const std::string& commit);

/// Those of the paths that go there, by the attributes that `git` sees.
[[nodiscard]] Result<std::vector<std::string>> kept_in_lfs(const Git& git,
                                                           const std::vector<std::string>& paths);

/// Fetches the content that the user lacks for the commit, and gives the files that still have none.
[[nodiscard]] Result<std::vector<std::string>> fetch_lfs_content(const Repository& repository,
                                                                 const std::string& commit);

/// The two trees for a diff that shows the text of changed LFS files, and not their pointers. One that is
/// binary or large keeps its pointer, which says its size.
[[nodiscard]] Result<std::pair<std::string, std::string>> with_lfs_text(const Repository& repository,
                                                                        const std::string& from,
                                                                        const std::string& to);

}  // namespace tgrun
