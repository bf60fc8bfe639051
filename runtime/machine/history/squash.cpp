#include "runtime/machine/history/squash.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "runtime/machine/history/tree_patch.hpp"

namespace tgrun {
namespace {

/// Says whether it met no conflict. A file that has one stays as it is.
Result<bool> patch_all(TreePatch patch, std::span<TaskTree> trees) {
  bool is_clean = true;
  for (TaskTree& one : trees) {
    const Repository::Merge merged = TGRUN_TRY(patch.onto(one.tree, one.tree));
    one.tree = merged.tree;
    is_clean &= merged.conflicts.empty();
  }
  return is_clean;
}

/// `line` starts with the task's first landing, which lies on the tree `before`. `rest` starts with its next.
Result<std::vector<TaskTree>> join_landings(const Repository& repository, const RunState& state,
                                            const std::string& before, std::vector<TaskTree> line,
                                            std::span<const TaskTree> rest) {
  const TaskTree& again = rest.front();
  const TaskSet needed = needed_by(state, again.task);
  const auto between = std::span(line).subspan(1);
  const auto is_needed = [&](const TaskTree& other) { return needed.contains(other.task); };
  const auto stays_on_top = [&](const TaskTree& other) {
    return std::ranges::count(rest, other.task, &TaskTree::task) == 0 &&
           needed_by(state, other.task).contains(again.task);
  };
  if (std::ranges::none_of(between, is_needed)) {
    std::vector<TaskTree> joined = line;
    const bool is_clean = TGRUN_TRY(patch_all({repository, line.back().tree, again.tree}, joined));
    joined.front().landing = again.landing;
    if (is_clean || std::ranges::any_of(between, stays_on_top)) return joined;
  }
  TGRUN_TRY(patch_all({repository, line.front().tree, before}, between));
  line.erase(line.begin());
  line.push_back(again);
  return line;
}

}  // namespace

Result<std::vector<TaskTree>> squash_by_task(const Repository& repository, const RunState& state,
                                             const ChosenWork& work) {
  std::vector<TaskTree> line;
  TaskSet seen;
  for (auto next = work.landings.begin(); next != work.landings.end(); ++next) {
    if (seen.insert(next->task).second) {
      line.push_back(*next);
      continue;
    }
    const auto first = std::ranges::find(line, next->task, &TaskTree::task);
    const std::string& before = first == line.begin() ? work.start : (first - 1)->tree;
    std::ranges::move(
        TGRUN_TRY(join_landings(repository, state, before, {first, line.end()}, {next, work.landings.end()})),
        first);
  }
  return line;
}

}  // namespace tgrun
