#include "runtime/machine/workspace/delivery.hpp"

#include <functional>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/core/state/run_refs.hpp"
#include "runtime/machine/history/tree_patch.hpp"
#include "runtime/machine/workspace/conflicts.hpp"
#include "runtime/machine/workspace/database_logs.hpp"
#include "runtime/machine/workspace/left_out.hpp"
#include "runtime/machine/workspace/removed_lines.hpp"
#include "runtime/machine/workspace/tree_listing.hpp"

namespace tgrun {
namespace {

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

bool can_write_beside(Path file) {
  std::error_code error;
  do {
    file = file.parent_path();
  } while (!is_directory(file, error));
  return ::access(file.c_str(), W_OK) == 0;
}

/// The paths at which git would destroy a file, leave one out, or stop half way.
Result<std::vector<std::string>> obstructions(const Repository& repository,
                                              const std::vector<Repository::Change>& changes) {
  std::set<std::string> leaving;
  for (const auto& change : changes) {
    if (change.deletes()) leaving.insert(change.path);
  }
  std::set<std::string_view> unwatched;  // Outside a sparse checkout, or marked as unchanged.
  const std::string index = TGRUN_TRY(repository.user().run({"ls-files", "-z", "-v"}));
  for (const std::string_view entry : split(index, '\0')) {
    if (entry.front() == 'S' || entry.front() == to_lower(entry.front())) unwatched.insert(entry.substr(2));
  }
  std::vector<std::string> paths;
  for (const auto& change : changes) {
    if (unwatched.contains(change.path) || !can_write_beside(repository.root() / change.path) ||
        (change.adds() && is_obstructed(repository.root(), change.path, leaving))) {
      paths.push_back(change.path);
    }
  }
  return paths;
}

/// The logs that SQLite would lay over a database that is no longer theirs.
std::vector<std::string> logs_in_the_way(const Repository& repository,
                                         const std::vector<std::string>& paths) {
  std::vector<std::string> logs;
  for (const std::string& path : paths) {
    const std::string log = path + pending_log_of(repository.root() / path);
    if (log != path && std::ranges::count(paths, log) == 0) logs.push_back(log);
  }
  return logs;
}

Delivery held_up_by(const std::vector<std::string>& logs) {
  return {.conflicts = logs, .is_obstructed = true, .has_open_database = true};
}

/// Those whose work the `applied` ref stands for.
Result<std::vector<std::string>> tasks_in(const Repository& repository, const RunState& state,
                                          const std::string& applied) {
  if (applied.empty()) return {};
  const std::string names =
      TGRUN_TRY(repository.engine().run({"log", "--format=%(trailers:key=Tgrun-Task,valueonly)", applied,
                                         '^' + state.branch.base.commit, "--"}));
  auto tasks = split(names, '\n');
  std::erase(tasks, "");
  return std::vector<std::string>(tasks.begin(), tasks.end());
}

/// What the `applied` ref is to name once the user's files have this work too, beside any that they were
/// given before: the tip, or a commit with a trailer for each task.
Result<std::string> applied_with(const Repository& repository, const RunState& state, const ChosenWork& work,
                                 const std::string& applied) {
  if (work.has_all_tasks) return state.branch.tip();
  const std::string& base = state.branch.base.commit;
  std::vector<std::string> tasks = work.tasks;
  std::ranges::move(TGRUN_TRY(tasks_in(repository, state, applied)), std::back_inserter(tasks));
  const ChosenWork all = TGRUN_TRY(choose_work(repository, state, tasks));
  if (all.has_all_tasks) return state.branch.tip();
  return repository.commit(
      all.tree(), {base},
      fmt::format("The work that was applied\n\nTgrun-Task: {}", fmt::join(all.tasks, "\nTgrun-Task: ")));
}

Result<bool> has_dropped_work(const Repository& repository, const RunState& state,
                              const std::string& applied) {
  return std::ranges::any_of(TGRUN_TRY(tasks_in(repository, state, applied)), [&](const std::string& task) {
    return std::ranges::count(state.branch.landings, task, &Landing::task) == 0;
  });
}

/// `news` is the user's files with what is new since an earlier apply. This adds the work that they have
/// undone, if it fits. A file that is not `edited` gets all of it. In any other a union would double lines,
/// so none is made.
Result<std::string> with_undone_work(const Repository& repository, const ChosenWork& work,
                                     const std::string& news, const PathSet& edited) {
  auto changes = TGRUN_TRY(repository.changes(work.start, news));
  std::erase_if(changes, [&](const Repository::Change& change) { return edited.contains(change.path); });
  const std::string rest = TGRUN_TRY(repository.without(news, changes));
  const Repository::Merge all = TGRUN_TRY(TreePatch(repository, work.start, work.tree()).onto(rest, news));
  return TGRUN_TRY(repository.merged_by_union(news, all.conflicts)) == all.conflicts ? all.tree : news;
}

/// What an earlier apply brought may since have been changed by later tasks, and edited or dropped by the
/// user.
Result<Repository::Merge> merge_result(const Repository& repository, const RunState& state,
                                       const ChosenWork& work, const std::string& files) {
  const std::string applied = TGRUN_TRY(repository.resolve(RunRefs(state.id).applied()));
  if (applied.empty()) return repository.merge_trees(work.start, files, work.tree());
  const std::string wanted = TGRUN_TRY(applied_with(repository, state, work, applied));
  const bool takes_out = TGRUN_TRY(has_dropped_work(repository, state, applied));
  Repository::Merge news = TGRUN_TRY(takes_out ? merge_past_removals(repository, applied, wanted, files)
                                               : merge_past_removals(repository, applied, files, wanted));
  const PathSet edited = TGRUN_TRY(repository.changed_paths(work.start, files));
  if (news.conflicts.empty())
    return Repository::Merge{TGRUN_TRY(with_undone_work(repository, work, news.tree, edited))};

  // The user may have undone the earlier apply in those files. If not, dropped work would stay in them.
  const auto is_edited = [&](const std::string& path) { return edited.contains(path); };
  if (takes_out && std::ranges::any_of(news.conflicts, is_edited)) return news;
  const std::string rest = takes_out ? TGRUN_TRY(decide_for(repository, files, news)) : files;
  const Repository::Merge all = TGRUN_TRY(repository.merge_trees(work.start, rest, work.tree()));
  return all.conflicts.empty() ? all : news;
}

/// What a base would leave out. But if the run has such a path from the user, or has given it to them, its
/// absence would read as their deletion.
Result<PathSet> find_spared(const Repository& repository, const RunState& state) {
  PathSet spared = TGRUN_TRY(find_left_out(repository));
  const std::string applied = TGRUN_TRY(repository.resolve(RunRefs(state.id).applied()));
  for (const std::string& commit : {state.branch.base.commit, applied}) {
    if (commit.empty() || spared.empty()) continue;
    const TreeListing known = TGRUN_TRY(TreeListing::of(repository.engine(), commit));
    std::erase_if(spared, [&](const auto& path) { return known.kind_of(path) != TreeListing::Kind::absent; });
  }
  return spared;
}

/// git knows only whether a file is executable, and would leave a private one readable by all.
Result<> write_changes(const Repository& repository, const Path& index, const std::string& from,
                       const std::string& to, const std::vector<Repository::Change>& changes) {
  using std::filesystem::perms;
  std::map<Path, perms> modes;
  std::error_code error;
  for (const auto& change : changes) {
    const auto status = symlink_status(repository.root() / change.path, error);
    if (is_regular_file(status) && change.old_mode == change.new_mode)
      modes[repository.root() / change.path] = status.permissions();
  }
  // The index may have other line ends than `from`, also in files that stay as they are.
  const Git git = repository.user_on_own_objects().with("GIT_INDEX_FILE", index);
  const std::string staged = TGRUN_TRY(git.line({"write-tree"}));
  const std::string wanted = TGRUN_TRY(repository.without(staged, TGRUN_TRY(repository.changes(to, from))));
  TGRUN_TRY(git.run({"read-tree", "-m", "-u", "--no-sparse-checkout", staged, wanted}));
  for (const auto& [file, mode] : modes) permissions(file, mode, error);
  return {};
}

}  // namespace

Delivery delivery_of(std::vector<Repository::Change> changes) {
  Delivery delivery{.changed = paths_of(changes)};
  std::erase_if(changes, std::not_fn(&Repository::Change::deletes));
  delivery.deleted = paths_of(changes);
  return delivery;
}

Result<Delivery> apply_to_checkout(const Repository& repository, const RunState& state,
                                   const RunFolder& folder, const ChosenWork& work,
                                   const FastForward* forward) {
  const TemporaryFile index(repository.user().scratch_file());
  const PathSet spared = TGRUN_TRY(find_spared(repository, state));
  const std::string now = TGRUN_TRY(repository.stage_checkout(index.path(), spared));
  Repository::Merge merged;
  if (forward != nullptr) merged = TGRUN_TRY(repository.merge_trees(forward->from, now, forward->to));
  if (forward == nullptr || (!merged.conflicts.empty() && forward->has_base))
    merged = TGRUN_TRY(merge_result(repository, state, work, now));
  // Or the user would be told to commit a database that is not whole.
  if (const auto logs = logs_in_the_way(repository, merged.conflicts); !logs.empty()) return held_up_by(logs);
  if (!merged.conflicts.empty()) return Delivery{.conflicts = merged.conflicts};
  const auto changes = TGRUN_TRY(repository.changes(now, merged.tree));
  if (const auto paths = TGRUN_TRY(obstructions(repository, changes)); !paths.empty())
    return Delivery{.conflicts = paths, .is_obstructed = true};
  if (const auto logs = logs_in_the_way(repository, paths_of(changes)); !logs.empty())
    return held_up_by(logs);

  TGRUN_TRY(write_changes(repository, index.path(), now, merged.tree, changes));
  Delivery delivery = delivery_of(changes);

  const TaskSet tasks(work.tasks.begin(), work.tasks.end());
  std::vector<Path> stores;
  for (const Landing& landing : std::views::reverse(state.branch.landings)) {
    if (!tasks.contains(landing.task)) continue;
    ++delivery.commits;
    if (state.still_counts(landing)) stores.push_back(folder.artifacts(landing.task));
  }
  const TreeListing tracked = TGRUN_TRY(TreeListing::of(repository.engine(), merged.tree));
  delivery.artifacts =
      TGRUN_TRY(deliver_artifacts(stores, repository.root(), tracked, spared, folder.replaced()));
  // Last, since from now on the run may be pruned with its artifacts.
  const std::string ref = RunRefs(state.id).applied();
  const std::string before = TGRUN_TRY(repository.resolve(ref));
  TGRUN_TRY(repository.set_ref(ref, TGRUN_TRY(applied_with(repository, state, work, before))));
  return delivery;
}

}  // namespace tgrun
