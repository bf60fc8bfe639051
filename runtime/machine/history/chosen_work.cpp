#include "runtime/machine/history/chosen_work.hpp"

#include "runtime/machine/history/tree_patch.hpp"
#include "runtime/machine/workspace/removed_lines.hpp"
#include "runtime/machine/workspace/shared_lines.hpp"

namespace tgrun {
namespace {

/// The base, and then each landing.
std::vector<TaskTree> trees_of(const Branch& branch, const std::string& start) {
  std::vector<TaskTree> trees{{.landing = branch.base.commit, .tree = start}};
  for (const Landing& landing : branch.landings)
    trees.push_back({landing.task, landing.commit, landing.tree, landing.work});
  return trees;
}

/// The change from one tree to another, on a third. In a file with `merge=union` it does not need the lines
/// beside its own.
Result<Repository::Merge> patch(const Repository& repository, const std::string& from, const std::string& to,
                                const std::string& tree) {
  Repository::Merge merged = TGRUN_TRY(TreePatch(repository, from, to).onto(tree, tree));
  if (merged.conflicts.empty()) return merged;
  if (TGRUN_TRY(repository.merged_by_union(tree, merged.conflicts)) != merged.conflicts) return merged;
  return merge_past_removals(repository, from, tree, to);
}

/// The latest task that is not chosen, and without which the landing `at` has a conflict. If no single one is
/// the cause, the latest that changed anything.
Result<std::string> find_needed(const Repository& repository, const std::vector<TaskTree>& trees,
                                std::size_t at, const TaskSet& chosen) {
  const std::string& before = trees[at - 1].tree;
  const std::string& after = trees[at].tree;
  std::string latest;
  while (--at > 0) {
    if (chosen.contains(trees[at].task) || trees[at].tree == trees[at - 1].tree) continue;
    const std::string without = TGRUN_TRY(patch(repository, trees[at].tree, trees[at - 1].tree, before)).tree;
    if (!TGRUN_TRY(patch(repository, before, after, without)).conflicts.empty()) return trees[at].task;
    if (latest.empty()) latest = trees[at].task;
  }
  return latest;
}

/// Fills `work`. If a landing cannot do without another task, it gives that one instead.
Result<std::string> stack_landings(const Repository& repository, const std::vector<TaskTree>& trees,
                                   const TaskSet& chosen, ChosenWork& work) {
  work = {.start = trees.front().tree};
  TaskSet seen;
  for (std::size_t at = 1; at < trees.size(); ++at) {
    const TaskTree& landing = trees[at];
    if (!chosen.empty() && !chosen.contains(landing.task)) {
      work.has_all_tasks = false;
      continue;
    }
    if (seen.insert(landing.task).second) work.tasks.push_back(landing.task);
    Repository::Merge merged = TGRUN_TRY(patch(repository, trees[at - 1].tree, landing.tree, work.tree()));
    if (!merged.conflicts.empty()) return find_needed(repository, trees, at, chosen);
    if (work.tree() != trees[at - 1].tree)
      merged.tree = with_shared_lines(repository, landing.work, work.tree(), merged.tree);
    if (merged.tree != work.tree()) work.landings.push_back({landing.task, landing.landing, merged.tree});
  }
  return "";
}

}  // namespace

TaskSet needed_by(const RunState& state, const std::string& task) {
  TaskSet needed;
  for (std::vector open{task}; !open.empty();) {
    const auto [id, is_new] = needed.insert(open.back());
    open.pop_back();
    const auto index = state.graph.find(*id);
    if (!is_new || !index) continue;
    const TaskSpec& spec = state.spec(*index);
    for (const TaskIndex dependency : state.graph.dependencies(*index))
      open.push_back(state.graph.id(dependency));
    if (!spec.options->red_until.empty()) open.push_back(spec.options->red_until);
  }
  return needed;
}

Result<ChosenWork> choose_work(const Repository& repository, const RunState& state,
                               const std::vector<std::string>& tasks) {
  TaskSet chosen;
  for (const std::string& task : tasks) chosen.merge(needed_by(state, task));
  const auto trees = trees_of(state.branch, TGRUN_TRY(repository.tree_of(state.branch.base.commit)));
  ChosenWork work;
  for (std::string more; !(more = TGRUN_TRY(stack_landings(repository, trees, chosen, work))).empty();)
    chosen.merge(needed_by(state, more));
  return work;
}

}  // namespace tgrun
