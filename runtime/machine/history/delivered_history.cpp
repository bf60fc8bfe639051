#include "runtime/machine/history/delivered_history.hpp"

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/history/landing_message.hpp"
#include "runtime/machine/history/signer.hpp"
#include "runtime/machine/history/squash.hpp"
#include "runtime/machine/history/tree_patch.hpp"

namespace tgrun {
namespace {

struct LandedCommit {
  std::string tree;
  std::string parent;
  std::string name;
  std::string email;
  std::string date;
  std::string message;
};

Result<std::map<std::string, LandedCommit>> read_landings(const Repository& repository,
                                                          const std::vector<TaskTree>& line) {
  std::string ids;
  for (const TaskTree& one : line) ids += one.landing + '\n';
  std::map<std::string, LandedCommit> commits;
  if (ids.empty()) return commits;
  const std::string log = TGRUN_TRY(repository.engine().run(
      {"log", "-z", "--no-walk", "--stdin", "--date=raw", "--format=%H%n%T%n%P%n%an%n%ae%n%cd%n%B"}, ids));
  for (std::string_view entry : split(log, '\0')) {
    LandedCommit& commit = commits[std::string(take_until(entry, '\n'))];
    for (std::string* field : {&commit.tree, &commit.parent, &commit.name, &commit.email, &commit.date})
      *field = take_until(entry, '\n');
    commit.message = entry;
  }
  return commits;
}

Result<std::string> commit_like(const Repository& repository, const Signer& signer,
                                const LandedCommit& landed, const std::string& tree,
                                const std::string& parent) {
  Git git = repository.user_on_own_objects();
  for (const std::string who : {"GIT_AUTHOR", "GIT_COMMITTER"})
    git = git.with(who + "_NAME", landed.name)
              .with(who + "_EMAIL", landed.email)
              .with(who + "_DATE", '@' + landed.date);
  return signer.commit(git, parent.empty() ? Git::Args{tree} : Git::Args{tree, "-p", parent}, landed.message);
}

}  // namespace

Result<std::string> tree_or_empty(const Repository& repository, const std::string& commit) {
  return commit.empty() ? repository.engine().line({"mktree"}) : repository.tree_of(commit);
}

Result<DeliveredHistory> make_history(const Repository& repository, const RunState& state,
                                      const RunFolder& folder, const ChosenWork& work) {
  const std::string& base = state.branch.base.head;
  const std::string committed = TGRUN_TRY(tree_or_empty(repository, base));
  TreePatch without_uncommitted(repository, work.start, committed);
  DeliveredHistory history{.base = base, .head = base};
  history.conflicts = TGRUN_TRY(without_uncommitted.onto(work.tree(), committed)).conflicts;
  if (!history.conflicts.empty()) return history;

  const auto line = TGRUN_TRY(squash_by_task(repository, state, work));
  const auto landings = TGRUN_TRY(read_landings(repository, line));
  const Signer signer = TGRUN_TRY(Signer::open(repository, folder.signed_commits()));
  std::string tree = committed;
  for (const TaskTree& one : line) {
    const std::string before =
        std::exchange(tree, TGRUN_TRY(without_uncommitted.onto(one.tree, committed)).tree);
    if (tree == before) continue;
    LandedCommit landed = landings.at(one.landing);
    const bool is_landing = !signer.signs() && landed.tree == tree && landed.parent == history.head;
    if (!is_landing) landed.message = TGRUN_TRY(message_between(repository, landed.message, before, tree));
    history.head =
        is_landing ? one.landing : TGRUN_TRY(commit_like(repository, signer, landed, tree, history.head));
    history.commits.push_back({.task = one.task,
                               .commit = history.head,
                               .subject = landed.message.substr(0, landed.message.find('\n'))});
  }
  return history;
}

}  // namespace tgrun
