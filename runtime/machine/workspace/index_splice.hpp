#pragma once

#include <cstddef>

#include "messages/error.hpp"
#include "messages/path.hpp"
#include "runtime/machine/workspace/repository.hpp"
#include "runtime/machine/workspace/tree_edit.hpp"

namespace tgrun {

/// What an index of the engine's git holds. It need not exist.
[[nodiscard]] Result<Leaves> leaves_in_index(const Path& index, std::size_t id_bytes);

/// Takes `paths` out of git's `index`, and puts in the entries that the index `news` has for them.
/// That need not exist.
/// `id_bytes` is the size of an object's id.
///
/// git would parse, match and write each entry for that, and hash it all with its slow SHA-1. Here the bytes
/// between two changes are copied as they are. It reads version 2 of the format, which the engine's git
/// writes.
[[nodiscard]] Result<> splice_index(const Path& index, const PathSet& paths, const Path& news,
                                    std::size_t id_bytes);

}  // namespace tgrun
