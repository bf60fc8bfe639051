#include "runtime/machine/workspace/shared_lines.hpp"

#include <algorithm>
#include <set>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/removed_lines.hpp"

namespace tgrun {
namespace {

using CountedLines = std::multiset<std::string, std::less<>>;

Result<CountedLines> lines_at(const Repository& repository, const std::string& tree,
                              const std::string& path) {
  const std::string text = TGRUN_TRY(repository.engine().run({"cat-file", "blob", tree + ':' + path}));
  CountedLines lines;
  for (std::string_view rest = text; !rest.empty();) lines.emplace(take_until(rest, '\n'));
  return lines;
}

Result<std::string> put_back_lines(const Repository& repository, const std::string& work,
                                   const std::string& ours, const std::string& merged) {
  const std::string base = work + '^';
  if (TGRUN_TRY(repository.listing_of(ours))->attribute_files().empty()) return merged;
  std::vector<Repository::Change> edits = TGRUN_TRY(repository.changes(base, work));
  std::erase_if(edits, [](const auto& change) { return change.adds() || change.deletes(); });

  PathSet lacking;
  for (const std::string& path : TGRUN_TRY(repository.merged_by_union(ours, paths_of(edits)))) {
    const CountedLines before = TGRUN_TRY(lines_at(repository, base, path));
    const CountedLines written = TGRUN_TRY(lines_at(repository, work, path));
    const CountedLines kept = TGRUN_TRY(lines_at(repository, merged, path));
    const auto is_lost = [&](const std::string& line) {
      return written.count(line) > std::max(before.count(line), kept.count(line));
    };
    const auto is_back = [&](const std::string& line) {
      return written.count(line) < std::min(before.count(line), kept.count(line));
    };
    if (std::ranges::any_of(written, is_lost) || std::ranges::any_of(before, is_back)) lacking.insert(path);
  }
  if (lacking.empty()) return merged;

  const Repository::Merge anew = TGRUN_TRY(merge_past_removals(repository, base, ours, work));
  for (const std::string& path : anew.conflicts) lacking.erase(path);
  std::vector<Repository::Change> changes = TGRUN_TRY(repository.changes(anew.tree, merged));
  std::erase_if(changes, [&](const auto& change) { return !lacking.contains(change.path); });
  return repository.without(merged, changes);
}

}  // namespace

std::string with_shared_lines(const Repository& repository, const std::string& work, const std::string& ours,
                              const std::string& merged) {
  return put_back_lines(repository, work, ours, merged).value_or(merged);
}

}  // namespace tgrun
