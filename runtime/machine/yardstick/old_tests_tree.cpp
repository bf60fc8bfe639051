#include "runtime/machine/yardstick/old_tests_tree.hpp"

#include <utility>
#include <vector>

#include "runtime/machine/workspace/conflicts.hpp"
#include "runtime/machine/yardstick/file_kinds.hpp"
#include "runtime/machine/yardstick/mixed_files.hpp"
#include "runtime/machine/yardstick/tree_reader.hpp"

namespace tgrun {
namespace {

/// Where others have changed the same lines since, the whole file is as it was found.
Result<std::string> tree_without_edits(const Repository& repository, const std::string& commit,
                                       const OldTests& tests) {
  const Repository::Merge merged = TGRUN_TRY(repository.merge_trees(tests.work, commit, tests.as_found));
  const std::string tree = TGRUN_TRY(decide_for(repository, tests.as_found, merged));
  TreeReader found = TGRUN_TRY(TreeReader::of(repository, tests.as_found));
  TreeReader now = TGRUN_TRY(TreeReader::of(repository, commit));
  // That would also take back what they did to the code in a Rust module.
  std::vector<Repository::Change> mixed;
  for (const std::string& path : merged.conflicts) {
    if (!is_mixed_file(path) || !found.has(path) || !now.has(path)) continue;
    const std::string before = TGRUN_TRY(found.text_of(path));
    const std::string text = with_measures_as_found(path, before, TGRUN_TRY(now.text_of(path)));
    std::string blob = TGRUN_TRY(repository.engine().line({"hash-object", "-w", "--stdin"}, text));
    mixed.push_back({.old_mode = "100644", .old_id = std::move(blob), .path = path});
  }
  return repository.without(tree, mixed);
}

}  // namespace

Result<std::string> commit_with_old_tests(const Repository& repository, const std::string& commit,
                                          const OldTests& tests) {
  std::string tree = TGRUN_TRY(tree_without_edits(repository, commit, tests));
  if (tests.are_all) {
    auto changes = TGRUN_TRY(repository.changes(tests.as_found, tree));
    std::erase_if(changes, [](const Repository::Change& change) {
      return !is_test_file(change.path) && !is_runner_settings(change.path);
    });
    tree = TGRUN_TRY(repository.without(tree, changes));
  }
  return repository.commit(tree, {commit}, "The last tree, with the tests from before a task's edits");
}

}  // namespace tgrun
