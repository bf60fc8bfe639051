#pragma once

#include <vector>

#include "runtime/base/io/file.hpp"

namespace tgrun {

enum class IfThere : std::uint8_t { keep, replace };

/// Copies `from/relative` to `to/relative`, a file or a whole folder, and adds the files that it wrote to
/// `written`. A worker may have made either tree, so no link is followed in them: one is copied as a link,
/// and one that stands where a folder is needed counts as being there.
[[nodiscard]] Result<> copy_tree(const Path& from, const Path& to, const Path& relative, IfThere if_there,
                                 std::vector<std::string>& written);

/// Whether `root/relative` exists, with no link on the way to it.
[[nodiscard]] bool exists_below(const Path& root, const Path& relative);

}  // namespace tgrun
