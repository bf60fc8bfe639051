#include "runtime/machine/workspace/red_tests.hpp"

#include <algorithm>
#include <iterator>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/path_pattern.hpp"
#include "runtime/machine/workspace/conflicts.hpp"
#include "runtime/machine/workspace/replay.hpp"
#include "runtime/machine/yardstick/file_kinds.hpp"

namespace tgrun {

Result<RedBase> put_on_tip(const Repository& repository, const std::string& tip,
                           const std::vector<std::string>& red_tests,
                           const std::vector<std::string>& former_tips) {
  RedBase base{tip};
  for (const std::string& work : red_tests) {
    const Repository::Merge merged = TGRUN_TRY(merge_work(repository, base.commit, work, former_tips));
    const std::string tree = TGRUN_TRY(tree_to_resolve(repository, merged, base.commit, work));
    base.commit = TGRUN_TRY(repository.commit(tree, {tip}, "Tests that are red until this task is done"));
    std::ranges::copy(merged.conflicts, std::back_inserter(base.conflicts));
  }
  return base;
}

Result<std::vector<std::string>> files_of_red_tests(const Repository& repository, const std::string& base) {
  return paths_of(TGRUN_TRY(repository.changes(base + '^', base)));
}

Result<std::vector<std::string>> protected_red_tests(const Repository& repository,
                                                     const ExecutorOrder& order) {
  if (!order.has_red_tests) return {};
  const auto may_change = order.dispatch.spec().options->may_change;
  auto paths = TGRUN_TRY(files_of_red_tests(repository, order.base));
  std::erase_if(paths, [&](std::string_view path) {
    // A file without markers has its other version beside it, as NAME~COMMIT.
    const bool has_conflict = std::ranges::count(order.conflicts, path.substr(0, path.rfind('~'))) > 0;
    return may_be_a_stub(path) || has_conflict ||
           (consume(path, repository.prefix()) && matches_any(may_change, path));
  });
  return paths;
}

}  // namespace tgrun
