#include "runtime/machine/workspace/staging.hpp"

#include <map>

#include <unistd.h>

#include "runtime/base/io/copy_tree.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/path_pattern.hpp"
#include "runtime/machine/store/database_files.hpp"
#include "runtime/machine/workspace/database_logs.hpp"
#include "runtime/machine/workspace/index_splice.hpp"
#include "runtime/machine/workspace/leaks.hpp"
#include "runtime/machine/workspace/lfs.hpp"
#include "runtime/machine/workspace/line_ends.hpp"
#include "runtime/machine/workspace/workers_git.hpp"
#include "runtime/machine/yardstick/file_kinds.hpp"

namespace tgrun {
namespace {

using PathList = std::vector<std::string>;

/// What a step may have changed in one checkout, and git does not ignore.
struct Touched {
  PathList edited;
  PathList added;  ///< A nested repository stands here as its folder, with a slash.
  PathList deleted;
  PathList unreadable;
  PathList untracked;  ///< Ignored or not, as far as they were seen.
};

/// Takes out those that `git` ignores, to which they lie below `prefix`.
Result<> drop_ignored(const Git& git, const std::string& prefix, PathList& paths) {
  if (paths.empty()) return {};
  const std::string start = "./" + prefix;  // Or a colon would start git's magic.
  std::string asked;
  for (const std::string& path : paths) asked.append(start).append(path).push_back('\0');
  const std::string answer = TGRUN_TRY(git.ask({"check-ignore", "--no-index", "-z", "--stdin"}, asked)).text;
  const auto each = split(answer, '\0');
  const std::set<std::string_view> ignored(each.begin(), each.end());
  std::erase_if(paths, [&](const std::string& path) { return ignored.contains(start + path); });
  return {};
}

class TouchFinder {
 public:
  /// `rules` is a file of further ignore rules.
  TouchFinder(Checkout& checkout, const Path& rules, const PathSet& never)
      : checkout_(checkout), git_(checkout.git().with_setting("core.excludesFile", rules)), never_(never) {}

  Result<Touched> find() && {
    Differences differences = checkout_.compare();
    touched_.unreadable = std::move(differences.shut);
    const PathSet shut(touched_.unreadable.begin(), touched_.unreadable.end());
    for (const TreeListing::Entry* file : differences.files) {
      if (!is_never(file->path) && !is_in(shut, file->path)) sort_out_tracked(std::string(file->path));
    }
    for (const std::string& path : touched_.deleted) {
      const TreeListing::Entry* entry = checkout_.listing().find(path);
      deleted_ids_.emplace(file_name_of(entry->path), entry->id);
    }
    // A level at a time, so that an ignored folder is never entered.
    for (auto level = std::move(differences.unlisted); !level.empty();)
      level = TGRUN_TRY(sort_out_new(level));
    add_staged_files();
    return std::move(touched_);
  }

 private:
  [[nodiscard]] bool is_never(std::string_view path) const {
    return is_in(never_, checkout_.prefix() + std::string(path));
  }

  [[nodiscard]] std::filesystem::file_type type_of(const std::string& path) const {
    std::error_code error;
    return symlink_status(checkout_.tree() / path, error).type();
  }

  /// False for what git cannot hold, such as a socket.
  bool add_if_file(const std::string& path, PathList& list) {
    using enum std::filesystem::file_type;
    const auto type = type_of(path);
    if (type != regular && type != symlink) return false;
    const bool is_readable = type == symlink || ::access((checkout_.tree() / path).c_str(), R_OK) == 0;
    (is_readable ? list : touched_.unreadable).push_back(path);
    return true;
  }

  void sort_out_tracked(const std::string& path) {
    // Whatever reads the project rewrites these, also where a repository has come to track them.
    const bool is_cache = matches_path("__pycache__", path) || is_index_of_log(checkout_.tree() / path);
    PathList left_out;
    if (!exists_below(checkout_.tree(), path) || !add_if_file(path, is_cache ? left_out : touched_.edited))
      touched_.deleted.push_back(path);
  }

  /// A tracked file that the ignore rules match would be lost on its way to another folder.
  [[nodiscard]] bool was_moved(const std::string& path) const {
    const auto [first, last] = deleted_ids_.equal_range(file_name_of(path));
    if (first == last || type_of(path) != std::filesystem::file_type::regular) return false;
    const std::string id = git_.line({"hash-object", "--", path}).value_or("");
    return std::any_of(first, last, [&](const auto& deleted) { return deleted.second == id; });
  }

  /// Those that `git mv` or `git add -f` has put into the worker's index, ignored or not. That is only read,
  /// by the engine's git, and one that cannot be says nothing.
  void add_staged_files() {
    const TemporaryFile index(git_.scratch_file());
    if (!copy_workers_index(checkout_.tree(), checkout_.index(), index.path())) return;
    const std::string staged =
        git_.with("GIT_INDEX_FILE", index.path())
            .run({"diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", checkout_.commit()})
            .value_or("");
    const PathSet known(touched_.added.begin(), touched_.added.end());
    for (const std::string_view path : split(staged, '\0')) {
      if (!stays_in_tree(path) || known.contains(path) || is_never(path) ||
          !exists_below(checkout_.tree(), path))
        continue;
      add_if_file(std::string(path), touched_.added);
      // Its folder may be an ignored one, which was not entered.
      for (const char* suffix : {write_ahead_suffix, rollback_suffix})
        touched_.untracked.push_back(std::string(path) + suffix);
    }
  }

  /// Gives what lies in the folders among them.
  Result<std::vector<Unlisted>> sort_out_new(const std::vector<Unlisted>& level) {
    PathList paths;
    for (const Unlisted& found : level) {
      touched_.untracked.push_back(found.path);
      if (file_name_of(found.path) != ".git" && !is_never(found.path)) paths.push_back(found.path);
    }
    const PathList all = paths;
    TGRUN_TRY(drop_ignored(git_, "", paths));
    const PathSet kept(paths.begin(), paths.end());
    std::ranges::copy_if(all, std::back_inserter(paths),
                         [&](const std::string& path) { return !kept.contains(path) && was_moved(path); });
    std::vector<Unlisted> next;
    for (const std::string& path : paths) {
      if (add_if_file(path, touched_.added) || type_of(path) != std::filesystem::file_type::directory)
        continue;
      auto inside = unlisted_in(checkout_.tree(), path + '/');
      if (!inside) {
        touched_.unreadable.push_back(path);
      } else if (type_of(path + "/.git/HEAD") == std::filesystem::file_type::regular ||
                 read_start(path + "/.git").starts_with("gitdir: ")) {
        touched_.added.push_back(path + '/');
      } else {
        std::ranges::move(*inside, std::back_inserter(next));
      }
    }
    return next;
  }

  [[nodiscard]] std::string read_start(const std::string& path) const {
    constexpr std::size_t max_bytes = 16;
    if (type_of(path) != std::filesystem::file_type::regular) return {};
    return read_file(checkout_.tree() / path, max_bytes).value_or("");
  }

  Checkout& checkout_;
  Git git_;
  const PathSet& never_;
  Touched touched_;
  std::multimap<std::string_view, std::string_view> deleted_ids_;  ///< By the file's name.
};

/// Once the logs of databases are folded. One that the `task`'s words name is spared, if it will land.
Result<Touched> find_touched(Checkout& checkout, const Path& rules, const PathSet& never,
                             std::string_view task) {
  Touched touched = TGRUN_TRY(TouchFinder(checkout, rules, never).find());
  std::erase_if(touched.untracked, [&](const std::string& path) {
    return database_of(path) == path ||
           (task.contains(file_name_of(path)) && std::ranges::count(touched.added, path) > 0);
  });
  if (!TGRUN_TRY(fold_database_logs(checkout, touched.untracked))) return touched;
  return TouchFinder(checkout, rules, never).find();
}

PathList joined(PathList first, const PathList& second) {
  first.insert(first.end(), second.begin(), second.end());
  std::ranges::sort(first);
  return first;
}

/// The added files that git has converted though they are a deleted one byte for byte, each with that one's
/// leaf.
Result<Leaves> find_moved(const Checkout& checkout, const Touched& touched, const Leaves& hashed) {
  std::map<std::string_view, std::string_view> deleted_modes;
  for (const std::string& path : touched.deleted) {
    const TreeListing::Entry* entry = checkout.listing().find(path);
    deleted_modes[entry->id] = entry->mode;
  }
  std::vector<std::string> files;
  std::ranges::copy_if(touched.added, std::back_inserter(files), [&](const std::string& path) {
    const auto leaf = hashed.find(path);
    return leaf != hashed.end() && leaf->second.mode.starts_with("100");
  });
  Leaves moved;
  if (deleted_modes.empty()) return moved;
  for (const auto& [path, id] : TGRUN_TRY(hash_as_they_are(checkout.git(), files, Storing::no))) {
    if (const auto old = deleted_modes.find(id); old != deleted_modes.end() && id != hashed.at(path).id)
      moved[path] = {std::string(old->second), id};
  }
  return moved;
}

/// The added files that git takes for a deleted one with edits, each with that one's leaf.
Result<Leaves> find_moved_and_edited(const Checkout& checkout, const Touched& touched, const Leaves& hashed) {
  Leaves moved;
  if (touched.deleted.empty() || touched.added.empty()) return moved;
  const Git& git = checkout.repository().engine();
  const std::string tree =
      TGRUN_TRY(edit_tree(git, checkout.listing(), hashed, checkout.repository().id_bytes()));
  const std::string renames = TGRUN_TRY(
      git.run({"diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", checkout.commit(), tree}));
  for (std::string_view rest = renames; consume(rest, "R");) {
    take_until(rest, '\0');
    const TreeListing::Entry* old = checkout.listing().find(take_until(rest, '\0'));
    moved[std::string(take_until(rest, '\0'))] = {std::string(old->mode), std::string(old->id)};
  }
  return moved;
}

/// Hashes the files into the objects, and gives the leaves in which the checkout differs from its commit.
/// Those `as_they_are` pass no filter. What git will not have joins the unreadable.
Result<Leaves> hash_touched(const Checkout& checkout, Touched& touched, const PathList& as_they_are) {
  Leaves committed;
  for (const std::string& path : touched.edited) {
    const TreeListing::Entry* entry = checkout.listing().find(path);
    committed[path] = {std::string(entry->mode), std::string(entry->id)};
  }
  Leaves leaves;
  for (const std::string& path : touched.deleted) leaves[path] = {};
  const PathList files = joined(touched.edited, touched.added);
  if (files.empty()) return leaves;

  const TemporaryFile index(checkout.git().scratch_file());
  const Git git = checkout.git().with("GIT_INDEX_FILE", index.path());
  TGRUN_TRY(git.run({"update-index", "--add", "--replace", "-z", "--stdin"}, each_with_a_zero(files)));
  for (auto& [path, leaf] : TGRUN_TRY(leaves_in_index(index.path(), checkout.repository().id_bytes())))
    leaves[path] = std::move(leaf);
  std::ranges::copy_if(files, std::back_inserter(touched.unreadable),
                       [&](const std::string& path) { return !leaves.contains(path); });

  Leaves earlier = TGRUN_TRY(find_moved(checkout, touched, leaves));
  earlier.merge(TGRUN_TRY(find_moved_and_edited(checkout, touched, leaves)));
  earlier.insert(committed.begin(), committed.end());
  auto unconverted = TGRUN_TRY(hash_unnormalised(git, checkout.tree(), std::move(earlier)));
  unconverted.merge(TGRUN_TRY(hash_as_they_are(git, as_they_are)));
  for (const auto& [path, id] : unconverted) leaves[path].id = id;
  for (const auto& [path, leaf] : committed) {
    if (leaves[path].id == leaf.id && leaves[path].mode == leaf.mode) leaves.erase(path);
  }
  return leaves;
}

Result<bool> is_edited(Checkout& submodule, const Checkout& whole, const Path& rules, const PathSet& never) {
  if (!exists_below(whole.tree(), submodule.prefix() + '.')) return false;
  // As after `git submodule deinit`.
  if (list_folder(submodule.tree()).empty()) return false;
  Touched touched = TGRUN_TRY(find_touched(submodule, rules, never, {}));
  TGRUN_TRY(
      drop_ignored(whole.git().with_setting("core.excludesFile", rules), submodule.prefix(), touched.added));
  return !touched.added.empty() || !touched.unreadable.empty() ||
         !TGRUN_TRY(hash_touched(submodule, touched, {})).empty();
}

/// The files that go to LFS, and those that only a worker's attributes send there although the yardstick has
/// to read them.
Result<std::pair<PathSet, PathList>> sort_out_lfs(const Checkout& checkout, const PathList& files) {
  if (checkout.repository().lfs_storage().empty()) return {};
  const PathList kept =
      TGRUN_TRY(kept_in_lfs(checkout.git().with("GIT_INDEX_FILE", checkout.git().scratch_file()), files));
  PathList source;
  std::ranges::copy_if(kept, std::back_inserter(source), [&](const std::string& path) {
    std::error_code error;
    return is_regular_file(symlink_status(checkout.tree() / path, error)) &&
           (is_code(path) || is_build_file(path) || is_manifest(path) || is_runner_settings(path));
  });
  for (const std::string& path : TGRUN_TRY(kept_in_lfs(checkout.repository().user(), source)))
    std::erase(source, path);
  PathSet in_lfs(kept.begin(), kept.end());
  for (const std::string& path : source) in_lfs.erase(path);
  return std::pair(std::move(in_lfs), std::move(source));
}

/// Takes the strays out of `touched`.
Result<Strays> take_strays(const Checkout& checkout, const Path& rules, const PathSet& in_lfs,
                           Touched& touched) {
  PathList files = joined(touched.edited, touched.added);
  std::erase_if(files, [&](const std::string& path) { return in_lfs.contains(path); });
  Strays strays = TGRUN_TRY(find_strays(checkout.git(), checkout.tree(), checkout.listing(), files));
  for (PathList* list : {&touched.edited, &touched.added})
    std::erase_if(*list, [&](const std::string& path) { return std::ranges::count(strays.huge, path) > 0; });
  if (strays.products.empty()) return strays;

  // As ignore rules, so that a `!` line in the tree's own can let a product in.
  for (const std::string& path : strays.products) TGRUN_TRY(append_file(rules, ignore_line(path)));
  TGRUN_TRY(drop_ignored(checkout.git().with_setting("core.excludesFile", rules), "", touched.added));
  std::erase_if(strays.products, [&](const std::string& product) {
    return std::ranges::any_of(
        touched.added, [&](const std::string& path) { return (path + '/').starts_with(product + '/'); });
  });
  return strays;
}

/// Takes out the nested repositories, and what lies in the folder of a submodule that has no checkout.
void take_nested(const TreeListing& listing, Touched& touched, PathSet& uncommittable) {
  PathSet submodules;
  for (const TreeListing::Entry& entry : listing.submodules()) submodules.emplace(entry.path);
  std::erase_if(touched.added, [&](const std::string& path) {
    const bool is_nested = path.ends_with('/') || (!submodules.contains(path) && is_in(submodules, path));
    if (is_nested) uncommittable.emplace(trim(path, "/"));
    return is_nested;
  });
}

Result<> write_ignore_rules(const Repository& repository, const Path& file) {
  return write_file(file, std::string(tool_caches) + repository.ignore_rules());
}

}  // namespace

bool stays_in_tree(std::string_view path) {
  return !path.starts_with('/') && !contains_any('/' + std::string(path), {"/../", "/.git/"});
}

Result<PathList> without_ignored(const Checkout& whole, PathList paths) {
  if (paths.empty()) return paths;
  const TemporaryFile rules(whole.repository().engine().scratch_file());
  TGRUN_TRY(write_ignore_rules(whole.repository(), rules.path()));
  TGRUN_TRY(drop_ignored(whole.git().with_setting("core.excludesFile", rules.path()), "", paths));
  return paths;
}

Result<SlotContents> stage_slot(std::span<Checkout> checkouts, const PathSet& never,
                                const std::vector<std::string>& secrets, std::string_view task) {
  Checkout& whole = checkouts.front();
  const Repository& repository = whole.repository();
  const TemporaryFile rules(repository.engine().scratch_file());
  TGRUN_TRY(write_ignore_rules(repository, rules.path()));
  PathSet uncommittable;
  for (Checkout& submodule : checkouts.subspan(1)) {
    if (TGRUN_TRY(is_edited(submodule, whole, rules.path(), never)))
      uncommittable.emplace(trim(submodule.prefix(), "/"));
  }

  Touched touched = TGRUN_TRY(find_touched(whole, rules.path(), never, task));
  auto [in_lfs, not_for_lfs] = TGRUN_TRY(sort_out_lfs(whole, joined(touched.edited, touched.added)));
  SlotContents contents;
  contents.strays = TGRUN_TRY(take_strays(whole, rules.path(), in_lfs, touched));
  take_nested(whole.listing(), touched, uncommittable);
  const PathList renamed = TGRUN_TRY(redact_names(repository.engine(), whole.tree(), touched.added,
                                                  whole.commit(), whole.listing(), secrets));
  const PathList files = joined(touched.edited, touched.added);
  std::erase_if(not_for_lfs, [&](const std::string& path) { return std::ranges::count(files, path) == 0; });
  contents.leaks = TGRUN_TRY(redact_leaks(repository.engine(), whole.tree(), files, whole.commit(), secrets));
  contents.leaks = joined(std::move(contents.leaks), renamed);
  contents.leaks.erase(std::ranges::unique(contents.leaks).begin(), contents.leaks.end());

  const Leaves leaves = TGRUN_TRY(hash_touched(whole, touched, not_for_lfs));
  contents.tree = TGRUN_TRY(
      leaves.empty() ? repository.tree_of(whole.commit())
                     : edit_tree(repository.engine(), whole.listing(), leaves, repository.id_bytes()));
  uncommittable.insert(touched.unreadable.begin(), touched.unreadable.end());
  contents.uncommittable.assign(uncommittable.begin(), uncommittable.end());
  return contents;
}

}  // namespace tgrun
