#include "runtime/machine/workspace/replay.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "runtime/core/graph/reach.hpp"
#include "runtime/machine/history/landing_message.hpp"
#include "runtime/machine/workspace/conflicts.hpp"
#include "runtime/machine/workspace/removed_lines.hpp"
#include "runtime/machine/workspace/run_branch.hpp"
#include "runtime/machine/workspace/shared_lines.hpp"

namespace tgrun {
namespace {

class Replayer {
 public:
  Replayer(const Repository& repository, const RebuildOrder& order, TaskGraph graph)
      : repository_(repository), order_(order), graph_(std::move(graph)), tip_(order.base) {}

  Result<BranchRebuilt> replay() {
    const std::size_t merged_upstream = TGRUN_TRY(count_landings_in_base());
    std::string parent = order_.old_base;
    for (std::size_t place = 0; place < order_.landings.size(); ++place) {
      const auto& landing = order_.landings[place];
      if (!landing.is_wanted || held_back_.contains(landing.task)) {
        off_[landing.task].push_back(landing.commit);
      } else if (tip_ == parent) {
        tip_ = landing.commit;
        ++rebuilt_.kept;
      } else {
        TGRUN_TRY(replay(landing, place < merged_upstream ? landing.commit : parent));
      }
      parent = landing.commit;
    }
    for (const auto& [task, commits] : off_) {
      const Joined joined = TGRUN_TRY(join_commits(repository_, commits));
      if (joined.is_exact) rebuilt_.taken_off.push_back({task, joined.range.to});
    }
    return rebuilt_;
  }

  [[nodiscard]] const std::string& tip() const { return tip_; }

 private:
  /// The user may have merged the run's work so far. Its first commits would then conflict with its later
  /// ones.
  [[nodiscard]] Result<std::size_t> count_landings_in_base() const {
    if (order_.base == order_.old_base) return 0;
    for (std::size_t count = order_.landings.size(); count > 0; --count) {
      if (TGRUN_TRY(
              has_changes(repository_, order_.base, order_.old_base, order_.landings[count - 1].commit)))
        return count;
    }
    return 0;
  }

  Result<> replay(const RebuildOrder::Landed& landing, const std::string& since) {
    const Repository::Merge merged = TGRUN_TRY(merge_past_removals(repository_, since, tip_, landing.commit));
    if (!merged.conflicts.empty()) {
      hold_back(landing);
      return {};
    }
    const std::string tree = since == landing.commit
                                 ? merged.tree
                                 : with_shared_lines(repository_, landing.work, tip_, merged.tree);
    const std::string landed = TGRUN_TRY(repository_.message_of(landing.commit));
    const std::string message = TGRUN_TRY(message_between(repository_, landed, tip_, tree));
    tip_ = TGRUN_TRY(repository_.commit(tree, {tip_}, message));
    rebuilt_.replayed.push_back({landing.commit, tip_, tree});
    return {};
  }

  void hold_back(const RebuildOrder::Landed& landing) {
    off_[landing.task].push_back(landing.commit);
    held_back_.insert(landing.task);
    const auto task = graph_.find(landing.task);
    if (!task) return;
    for (const TaskIndex dependant : descendants(graph_, {*task}, [](TaskIndex /*any*/) { return true; }))
      held_back_.insert(graph_.id(dependant));
  }

  const Repository& repository_;
  const RebuildOrder& order_;
  TaskGraph graph_;
  std::string tip_;
  BranchRebuilt rebuilt_;
  std::set<std::string> held_back_;
  std::map<std::string, std::vector<std::string>> off_;
};

}  // namespace

Result<BranchRebuilt> rebuild_branch(const Repository& repository, const RunRefs& refs,
                                     const RebuildOrder& order) {
  Replayer replayer(repository, order, TGRUN_TRY(TaskGraph::of(*order.plan)));
  BranchRebuilt rebuilt = TGRUN_TRY(replayer.replay());
  // The new line too: if the engine is killed before it has logged this, the next one goes back to the old.
  for (const std::string& tip :
       {order.landings.empty() ? order.old_base : order.landings.back().commit, replayer.tip()})
    TGRUN_TRY(repository.set_ref(refs.line(tip), tip));
  TGRUN_TRY(move_tip(repository, refs, replayer.tip()));
  return rebuilt;
}

Result<Repository::Merge> merge_work(const Repository& repository, const std::string& ours,
                                     const std::string& work, const std::vector<std::string>& former_tips) {
  if (former_tips.empty()) return repository.merge(ours, work);
  Git::Args args{"merge-base", work, ours};
  args.insert(args.end(), former_tips.begin(), former_tips.end());
  return merge_past_removals(repository, TGRUN_TRY(repository.engine().line(args)), ours, work);
}

Result<Joined> join_commits(const Repository& repository, const std::vector<std::string>& commits) {
  const auto parent_of = [&](const std::string& commit) {
    return repository.engine().line({"rev-parse", commit + '^'});
  };
  Joined joined{{.from = TGRUN_TRY(parent_of(commits.front()))}};
  // With other trailers, so that the result cannot be the very commit that had landed.
  const std::string message = message_to_land_again(TGRUN_TRY(repository.message_of(commits.back())));
  std::string& so_far = joined.range.to;
  so_far = TGRUN_TRY(
      repository.commit(TGRUN_TRY(repository.tree_of(commits.front())), {joined.range.from}, message));
  for (const std::string& commit : commits | std::views::drop(1)) {
    const Repository::Merge merged =
        TGRUN_TRY(merge_past_removals(repository, TGRUN_TRY(parent_of(commit)), so_far, commit));
    joined.is_exact &= merged.conflicts.empty();
    so_far = TGRUN_TRY(
        repository.commit(TGRUN_TRY(decide_for(repository, commit, merged)), {joined.range.from}, message));
  }
  return joined;
}

Result<bool> has_changes(const Repository& repository, const std::string& commit, const std::string& from,
                         const std::string& to) {
  if (TGRUN_TRY(repository.engine().ask({"merge-base", "--is-ancestor", to, commit})).yes) return true;
  const Repository::Merge merged = TGRUN_TRY(repository.merge_trees(from, commit, to));
  return merged.conflicts.empty() && merged.tree == TGRUN_TRY(repository.tree_of(commit));
}

}  // namespace tgrun
