#include "runtime/machine/history/tree_patch.hpp"

#include <vector>

namespace tgrun {

Result<Repository::Merge> TreePatch::onto(const std::string& tree, const std::string& fallback) {
  if (from_ == to_ || tree == to_) return Repository::Merge{tree};
  if (tree == from_) return Repository::Merge{to_};
  if (root_.empty()) {
    root_ = TGRUN_TRY(repository_->commit(from_, {}, "Before a patch"));
    side_ = TGRUN_TRY(repository_->commit(to_, {root_}, "The patch"));
  }
  const std::string ours = TGRUN_TRY(repository_->commit(tree, {root_}, "What is patched"));
  Repository::Merge merged = TGRUN_TRY(merge_commits(repository_->engine(), ours, side_));
  if (merged.conflicts.empty()) return merged;
  const PathSet conflicts(merged.conflicts.begin(), merged.conflicts.end());
  auto changes = TGRUN_TRY(repository_->changes(fallback, merged.tree));
  std::erase_if(changes, [&](const Repository::Change& change) { return !conflicts.contains(change.path); });
  merged.tree = TGRUN_TRY(repository_->without(merged.tree, changes));
  return merged;
}

}  // namespace tgrun
