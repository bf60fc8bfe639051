#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

// Tasks often add lines right after each other's, as to a changelog or a file of tests. When one of them is
// dropped, git takes the removal of its lines and the next one's addition for a conflict, and under
// `merge=union` it even puts the removed lines back. There is nothing to decide in that case.

/// Lines `from` up to `to` of a text, and what takes their place.
struct LineEdit {
  std::size_t from = 0;
  std::size_t to = 0;
  std::string text;

  bool operator==(const LineEdit&) const = default;
};

/// `base` with the edits of both sides, if they meet where `ours` removes lines, and else nothing. Wherever
/// they meet, `ours` must only remove, and `theirs` only add at an end of that, unless the lines
/// `stand_alone`.
[[nodiscard]] std::optional<std::string> add_beside_removal(std::string_view base,
                                                            const std::vector<LineEdit>& ours,
                                                            const std::vector<LineEdit>& theirs,
                                                            bool stand_alone);

/// As `Repository::merge_trees`, with such files settled.
[[nodiscard]] Result<Repository::Merge> merge_past_removals(const Repository& repository,
                                                            const std::string& base, const std::string& ours,
                                                            const std::string& theirs);

}  // namespace tgrun
