#include "runtime/machine/history/branch_delivery.hpp"

#include <vector>

#include <fmt/format.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/history/delivered_history.hpp"
#include "runtime/machine/process/shell_words.hpp"
#include "runtime/machine/workspace/delivery.hpp"
#include "runtime/machine/workspace/repository_faults.hpp"

namespace tgrun {
namespace {

/// A branch of the user's naming, as it is before the delivery.
struct NamedBranch {
  std::string name;
  std::string ref;
  std::string commit;  ///< Empty if there is none yet.
  bool is_current = false;
};

Result<NamedBranch> find_branch(const Repository& repository, const std::string& name) {
  NamedBranch branch{name, "refs/heads/" + name};
  if (name.starts_with('-') || name == "HEAD" ||
      !TGRUN_TRY(repository.user().ask({"check-ref-format", branch.ref})).yes)
    return bad_input(fmt::format("\"{}\" cannot be the name of a branch", name));
  branch.commit = TGRUN_TRY(repository.resolve(branch.ref));
  branch.is_current =
      trim(TGRUN_TRY(repository.user().ask({"symbolic-ref", "--quiet", "HEAD"})).text) == branch.ref;
  return branch;
}

Result<> require_fast_forward(const Repository& repository, const RunState& state, const NamedBranch& branch,
                              const std::string& head) {
  if (branch.commit.empty()) return {};
  if (!TGRUN_TRY(descends_from(repository, head, branch.commit))) {
    const std::string own = TGRUN_TRY(repository.engine().run(
        {"rev-list", "-1", "--grep=^Tgrun-Run: " + state.id, branch.commit, '^' + head, "--"}));
    const std::string way_out = own.empty()
                                    ? fmt::format(
                                          "Put the work on top of them with `tgrun rebase {} --run {}` and "
                                          "apply again, or name a new branch.",
                                          shell_word(branch.name), state.id)
                                    : "They hold another version of the run's work, so name a new branch.";
    return bad_input(fmt::format(
        "the branch {} exists already, with commits that the run's history lacks. {}", branch.name, way_out));
  }
  const std::string folder =
      TGRUN_TRY(repository.user().line({"for-each-ref", "--format=%(worktreepath)", branch.ref}));
  if (branch.is_current || folder.empty()) return {};
  return bad_input(
      fmt::format("the branch {} is checked out in {}, whose files would not follow. Name a new branch, and "
                  "merge that there.",
                  branch.name, folder));
}

/// The files that the move changes and that the user has staged otherwise. The index is the only copy of
/// that.
Result<std::vector<std::string>> staged_otherwise(const Repository& repository, const FastForward& forward) {
  auto paths = paths_of(TGRUN_TRY(repository.changes(forward.from, forward.to)));
  for (const std::string& tree : {forward.from, forward.to}) {
    const std::string names = TGRUN_TRY(
        repository.user_on_own_objects().run({"diff-index", "--cached", "-z", "--name-only", tree, "--"}));
    const auto list = split(names, '\0');
    const PathSet differing(list.begin(), list.end());
    std::erase_if(paths, [&](const std::string& path) { return !differing.contains(path); });
  }
  return paths;
}

/// The files go first, and the ref after this. So if it is cut short, the same call finishes it.
Result<Delivery> move_checkout(const Repository& repository, const RunState& state, const RunFolder& folder,
                               const ChosenWork& work, const FastForward& forward) {
  TGRUN_TRY(require_settled_checkout(repository, "Or name a new branch."));
  if (const auto paths = TGRUN_TRY(staged_otherwise(repository, forward)); !paths.empty())
    return Delivery{.conflicts = paths};
  const Git git = repository.user_on_own_objects();
  TGRUN_TRY(git.run({"read-tree", "--dry-run", "-m", "-i", forward.from, forward.to}));
  Delivery delivery = TGRUN_TRY(apply_to_checkout(repository, state, folder, work, &forward));
  if (!delivery.conflicts.empty()) return delivery;
  TGRUN_TRY(git.run({"read-tree", "-m", "-i", forward.from, forward.to}));
  TGRUN_TRY(git.ask({"update-index", "-q", "--refresh"}));
  return delivery;
}

}  // namespace

Result<bool> descends_from(const Repository& repository, const std::string& commit,
                           const std::string& ancestor) {
  if (commit.empty() || ancestor.empty()) return ancestor.empty();
  return TGRUN_TRY(repository.engine().ask({"merge-base", "--is-ancestor", ancestor, commit})).yes;
}

Result<Delivery> apply_to_branch(const Repository& repository, const RunState& state, const RunFolder& folder,
                                 const ChosenWork& work, const std::string& name) {
  const NamedBranch branch = TGRUN_TRY(find_branch(repository, name));
  const DeliveredHistory history = TGRUN_TRY(make_history(repository, state, folder, work));
  if (!history.conflicts.empty()) return Delivery{.conflicts = history.conflicts};
  if (history.head.empty())
    return bad_input("neither the repository nor the run has a commit to make a branch of");
  const bool exists = !branch.commit.empty();
  if (TGRUN_TRY(descends_from(repository, branch.commit, history.head)))
    return Delivery{.moved_branch = true};
  TGRUN_TRY(require_fast_forward(repository, state, branch, history.head));

  const std::string& start = exists || branch.is_current ? branch.commit : history.base;
  const FastForward forward{TGRUN_TRY(tree_or_empty(repository, start)),
                            TGRUN_TRY(repository.tree_of(history.head)),
                            TGRUN_TRY(descends_from(repository, start, history.base))};
  const Publication objects = TGRUN_TRY(repository.publish(history.head));
  Delivery delivery = delivery_of(TGRUN_TRY(repository.changes(forward.from, forward.to)));
  if (branch.is_current) delivery = TGRUN_TRY(move_checkout(repository, state, folder, work, forward));
  delivery.moved_branch = exists;
  delivery.is_checked_out = branch.is_current;
  if (!delivery.conflicts.empty()) return delivery;
  TGRUN_TRY(repository.user().run(
      {"update-ref", "--no-deref", "-m", "tgrun apply", branch.ref, history.head, branch.commit}));
  if (work.has_all_tasks) TGRUN_TRY(repository.set_ref(RunRefs(state.id).delivered(), history.head));
  const std::string range = start.empty() ? history.head : start + ".." + history.head;
  delivery.commits =
      parse_number<std::size_t>(TGRUN_TRY(repository.engine().line({"rev-list", "--count", range, "--"})))
          .value_or(0);
  return delivery;
}

Result<std::size_t> count_base_moves(const Repository& repository, const RunState& state) {
  const BaseSet& base = state.branch.base;
  const std::string now = base.branch.empty() ? "" : TGRUN_TRY(repository.resolve(base.branch));
  if (now.empty() || now == base.head) return 0;
  const std::string delivered = TGRUN_TRY(repository.resolve(RunRefs(state.id).delivered()));
  if (!delivered.empty() && delivered != base.head && TGRUN_TRY(descends_from(repository, now, delivered)))
    return 0;
  const std::string range = base.head.empty() ? now : base.head + "..." + now;
  return parse_number<std::size_t>(
             TGRUN_TRY(repository.engine().line(
                 {"rev-list", "--count", "--invert-grep", "--grep=^Tgrun-Run: " + state.id, range, "--"})))
      .value_or(0);
}

}  // namespace tgrun
