#include "runtime/workspace/delivery.hpp"

#include <set>

#include <fmt/core.h>

#include "runtime/io/copy_tree.hpp"
#include "runtime/io/temporary_file.hpp"
#include "runtime/workspace/run_refs.hpp"
#include "runtime/workspace/tree_listing.hpp"

namespace tgrun {
namespace {

/// What `theirs` did since `base`, merged into the tree `ours`.
Result<Repository::Merge> merge_since(const Repository& repository, const std::string& base,
                                      const std::string& ours, const std::string& theirs) {
  return repository.merge(TGRUN_TRY(repository.commit(ours, {base}, "The files to merge into")), theirs);
}

bool is_absent(std::string_view mode) {
  return mode == "000000";
}

/// Whether writing a new file would destroy one that git ignores, which it does without a word.
bool is_obstructed(const Path& root, const Path& added, const std::set<std::string>& leaving) {
  Path path;
  std::error_code error;
  for (const Path& part : added) {
    const auto status = symlink_status(root / (path /= part), error);
    if (!is_directory(status)) return exists(status) && !leaving.contains(path);
  }
  return std::ranges::any_of(list_folder(root / path), [&](const Path& entry) {
    return is_obstructed(root, path / entry.filename(), leaving);
  });
}

std::vector<std::string> obstructions(const Path& root, const std::vector<Repository::Change>& changes) {
  std::set<std::string> leaving;
  for (const auto& change : changes) {
    if (is_absent(change.new_mode)) leaving.insert(change.path);
  }
  std::vector<std::string> paths;
  for (const auto& change : changes) {
    if (is_absent(change.old_mode) && is_obstructed(root, change.path, leaving)) paths.push_back(change.path);
  }
  return paths;
}

/// An artifact replaces an older one, and never a file that git tracks.
Result<> deliver_artifacts(const Repository& repository, const Path& store, const TreeListing& tracked,
                           const Path& relative, std::vector<std::string>& written) {
  for (const Path& entry : list_folder(store / relative)) {
    const Path path = relative / entry.filename();
    const auto kind = tracked.kind_of(path.native());
    if (kind == TreeListing::Kind::folder && exists_below(store, path / "."))
      TGRUN_TRY(deliver_artifacts(repository, store, tracked, path, written));
    if (kind == TreeListing::Kind::absent)
      TGRUN_TRY(copy_tree(store, repository.root(), path, IfThere::replace, written));
  }
  return {};
}

}  // namespace

Result<Delivery> apply_to_checkout(const Repository& repository, const RunState& state,
                                   const RunFolder& folder) {
  const RunRefs refs(state.id);
  const std::string& tip = state.branch.tip();
  const TemporaryFile index(repository.user().scratch_file());
  const std::string now = TGRUN_TRY(repository.stage_checkout(index.path()));
  Repository::Merge merged = TGRUN_TRY(merge_since(repository, state.branch.base.commit, now, tip));
  // What an earlier apply brought may have been changed since, by later tasks or by the user.
  if (const std::string applied = TGRUN_TRY(repository.resolve(refs.applied()));
      !merged.conflicts.empty() && !applied.empty()) {
    merged = TGRUN_TRY(merge_since(repository, applied, now, tip));
  }
  const auto changes = TGRUN_TRY(repository.changes(now, merged.tree));
  Delivery delivery{.conflicts = merged.conflicts.empty() ? obstructions(repository.root(), changes)
                                                          : merged.conflicts};
  if (!delivery.conflicts.empty()) return delivery;

  TGRUN_TRY(repository.user()
                .with("GIT_INDEX_FILE", index.path())
                .run({"read-tree", "-m", "-u", now, merged.tree}));
  TGRUN_TRY(repository.set_ref(refs.applied(), tip));
  std::ranges::transform(changes, std::back_inserter(delivery.changed), &Repository::Change::path);
  const TreeListing tracked = TGRUN_TRY(TreeListing::of(repository.engine(), merged.tree));
  for (const Landing& landing : state.branch.landings) {
    const auto task = state.graph.find(landing.task);
    if (task && state.commit_of(*task) == landing.commit) {
      TGRUN_TRY(
          deliver_artifacts(repository, folder.artifacts(landing.task), tracked, {}, delivery.artifacts));
    }
  }
  return delivery;
}

Result<Delivery> apply_to_branch(const Repository& repository, const RunState& state,
                                 const std::string& name) {
  const std::string ref = "refs/heads/" + name;
  if (name.starts_with('-') || !TGRUN_TRY(repository.user().ask({"check-ref-format", ref})).yes) {
    return bad_input(fmt::format("\"{}\" cannot be the name of a branch", name));
  }
  if (!TGRUN_TRY(repository.resolve(ref)).empty())
    return bad_input(fmt::format("the branch {} exists already", name));

  const BaseSet& base = state.branch.base;
  const std::string start = base.head.empty() ? TGRUN_TRY(repository.engine().line({"mktree"}))
                                              : TGRUN_TRY(repository.tree_of(base.head));
  std::string commit = base.head;
  std::string tree = start;
  std::string parent = base.commit;
  for (const Landing& landing : state.branch.landings) {
    const Repository::Merge merged = TGRUN_TRY(merge_since(repository, parent, tree, landing.commit));
    if (!merged.conflicts.empty()) return Delivery{.conflicts = merged.conflicts};
    tree = merged.tree;
    if (commit == std::exchange(parent, landing.commit)) {
      commit = landing.commit;
    } else {
      const std::string object = TGRUN_TRY(repository.engine().line({"cat-file", "commit", landing.commit}));
      commit = TGRUN_TRY(repository.commit(tree, {commit}, object.substr(object.find("\n\n") + 2)));
    }
  }
  TGRUN_TRY(repository.swap_ref(ref, "", commit));
  Delivery delivery;
  std::ranges::transform(TGRUN_TRY(repository.changes(start, tree)), std::back_inserter(delivery.changed),
                         &Repository::Change::path);
  return delivery;
}

}  // namespace tgrun
