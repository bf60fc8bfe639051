#include "runtime/machine/workspace/run_base.hpp"

#include <vector>

#include <fmt/format.h>

#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/store/database_files.hpp"
#include "runtime/machine/workspace/conflicts.hpp"
#include "runtime/machine/workspace/database_logs.hpp"
#include "runtime/machine/workspace/left_out.hpp"
#include "runtime/machine/workspace/repository_faults.hpp"
#include "runtime/machine/workspace/run_branch.hpp"

namespace tgrun {
namespace {

Result<BaseSet> base_at(const Repository& repository, const std::string& name, const std::string& head) {
  BaseSet base{.commit = head, .head = head};
  base.has_remote = !TGRUN_TRY(repository.user().run({"remote"})).empty();
  if (head.empty()) return base;
  const std::string full = TGRUN_TRY(
      repository.user().line({"rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name}));
  if (is_utf8(full) && (full.starts_with("refs/heads/") || full.starts_with("refs/remotes/")))
    base.branch = full;
  return base;
}

Result<std::string> tree_or_nothing(const Repository& repository, const std::string& commit) {
  return commit.empty() ? repository.engine().line({"mktree"}) : commit;
}

/// One whose journal comes along is mended by whoever opens it.
Result<> require_whole_databases(const Repository& repository, const std::vector<std::string>& uncommitted) {
  for (const std::string& path : uncommitted) {
    const std::string journal = path + rollback_suffix;
    if (is_half_written(repository.root() / path) && std::ranges::count(uncommitted, journal) == 0)
      return bad_input(fmt::format(
          "the SQLite database {} is in the middle of a transaction, as {} shows. Do not delete that file. "
          "End the program that uses the database, or run `sqlite3 DATABASE .tables` once, and start again.",
          repair_utf8(path), repair_utf8(journal)));
  }
  return {};
}

Result<BaseSet> with_uncommitted(const Repository& repository, BaseSet base, const std::string& tree) {
  const auto paths =
      paths_of(TGRUN_TRY(repository.changes(TGRUN_TRY(tree_or_nothing(repository, base.head)), tree)));
  TGRUN_TRY(require_whole_databases(repository, paths));
  base.uncommitted = for_an_event(paths);
  base.uncommitted_count = paths.size();
  if (!paths.empty() || base.head.empty())
    base.commit =
        TGRUN_TRY(repository.commit(tree, {base.head}, "Uncommitted files at the start of the run"));
  return base;
}

/// The checks may need those files. Newer ones may be the run's own work, which `apply` has put there.
Result<std::string> keep_uncommitted(const Repository& repository, const BaseSet& old,
                                     const std::string& head) {
  if (old.uncommitted_count == 0) return repository.tree_of(head);
  const PathSet known =
      TGRUN_TRY(repository.changed_paths(TGRUN_TRY(tree_or_nothing(repository, old.head)), old.commit));
  const BaseSet now = TGRUN_TRY(take_base(repository, {}));
  const std::string committed = TGRUN_TRY(tree_or_nothing(repository, now.head));
  auto newer = TGRUN_TRY(repository.changes(committed, now.commit));
  std::erase_if(newer, [&](const auto& change) { return known.contains(change.path); });
  const std::string files = TGRUN_TRY(repository.without(TGRUN_TRY(repository.tree_of(now.commit)), newer));
  return decide_for(repository, head, TGRUN_TRY(repository.merge_trees(committed, head, files)));
}

}  // namespace

Result<BaseSet> take_base(const Repository& repository, const std::string& ref) {
  if (!repository.prefix().empty() &&
      TGRUN_TRY(repository.user().ask({"check-ignore", "-q", "./" + repository.prefix()})).yes) {
    return bad_input(fmt::format(
        "git ignores the working directory {}, so no work there could land. Set `isolation: shared`.",
        repository.prefix()));
  }
  const std::string head = TGRUN_TRY(repository.resolve(ref.empty() ? "HEAD" : ref));
  if (!ref.empty() && head.empty()) return bad_input(fmt::format("--base: \"{}\" names no commit", ref));
  BaseSet base = TGRUN_TRY(base_at(repository, ref.empty() ? "HEAD" : ref, head));
  base.is_named = !ref.empty();
  if (base.is_named) return base;

  TGRUN_TRY(require_settled_checkout(repository));
  const TemporaryFile index(repository.user().scratch_file());
  const PathSet left_out = TGRUN_TRY(find_left_out(repository));
  const std::string tree = TGRUN_TRY(repository.stage_checkout(index.path(), left_out));
  base.left_out = for_an_event({left_out.begin(), left_out.end()});
  return with_uncommitted(repository, std::move(base), tree);
}

Result<std::optional<BaseSet>> take_next_base(const Repository& repository, const BaseSet& old,
                                              const std::string& ref) {
  const bool follows_branch =
      ref.empty() && !old.branch.empty() && !TGRUN_TRY(repository.resolve(old.branch)).empty();
  const std::string unnamed = follows_branch ? old.branch : "HEAD";
  const std::string& name = ref.empty() ? unnamed : ref;
  const std::string head = TGRUN_TRY(repository.resolve(name));
  if (head.empty()) return bad_input(fmt::format("\"{}\" names no commit", name));
  if (!old.head.empty() && !TGRUN_TRY(repository.engine().ask({"merge-base", old.head, head})).yes)
    return bad_input(fmt::format("{} shares no history with the run's base", name));

  BaseSet base = TGRUN_TRY(base_at(repository, name, head));
  base.is_named = old.is_named;
  const std::string tree = TGRUN_TRY(keep_uncommitted(repository, old, head));
  const bool is_same_branch = base.branch.empty() || base.branch == old.branch;
  if (head == old.head && is_same_branch && tree == TGRUN_TRY(repository.tree_of(old.commit)))
    return std::nullopt;
  return TGRUN_TRY(with_uncommitted(repository, std::move(base), tree));
}

}  // namespace tgrun
