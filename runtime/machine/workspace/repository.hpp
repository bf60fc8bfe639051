#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "runtime/base/concurrency/recent_values.hpp"
#include "runtime/machine/workspace/git.hpp"
#include "runtime/machine/workspace/publication.hpp"
#include "runtime/machine/workspace/tree_edit.hpp"

namespace tgrun {

using PathSet = std::set<std::string, std::less<>>;

/// The user's repository, of which the engine uses the objects and its own refs, and nothing else.
///
/// All work on trees goes through a git directory of the engine's that borrows those objects. So no hook,
/// filter, merge driver or other setting runs that a worker could have planted, and the user's index and HEAD
/// stay as they are. New objects go to a folder of the engine's too, out of the reach of the user's `git gc`,
/// and are published when a ref needs them.
class Repository {
 public:
  struct Merge {
    std::string tree;  ///< With conflict markers, where there are conflicts.
    std::vector<std::string> conflicts;
  };

  /// A path as two trees hold it. The mode is all zeros on the side that lacks it.
  struct Change {
    std::string old_mode;
    std::string new_mode;
    std::string old_id;
    std::string path;

    [[nodiscard]] bool adds() const { return old_mode == "000000"; }
    [[nodiscard]] bool deletes() const { return new_mode == "000000"; }
  };

  /// The repository around `workdir`. `scratch` is a folder that nobody else uses.
  [[nodiscard]] static Result<Repository> open(Launcher& launcher, const Path& workdir, const Path& scratch,
                                               const Path& lock_file = {});

  /// One that only the engine has, for the work on trees and commits alone.
  [[nodiscard]] static Repository of_engine(const Git& git);

  /// From now on new objects go to `folder`, which outlasts the scratch folder. `tip` is the ref of the run
  /// that it belongs to.
  [[nodiscard]] Result<> keep_objects_in(const Path& folder, std::string tip);

  [[nodiscard]] const Path& root() const { return root_; }
  /// Of the workdir: empty, or ending in /.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }
  /// The size of an object's id.
  [[nodiscard]] std::size_t id_bytes() const;
  /// The folders that a git directory made by `lend_to` reads.
  [[nodiscard]] std::vector<Path> lent_folders() const;
  /// What all its worktrees share: the `.git` of the first.
  [[nodiscard]] const Path& common_dir() const { return common_; }
  /// The same for this worktree alone.
  [[nodiscard]] const Path& git_dir() const { return git_dir_; }
  /// Of the objects of Git LFS. Empty unless the user's git has that filter.
  [[nodiscard]] const Path& lfs_storage() const { return lfs_storage_; }
  /// The remote that a partial clone gets missing objects from. Empty for any other.
  [[nodiscard]] const std::string& promisor() const { return promisor_; }
  [[nodiscard]] Launcher& launcher() const { return user_.launcher(); }
  [[nodiscard]] const Git& user() const { return user_; }
  [[nodiscard]] const Git& engine() const { return engine_; }

  /// The user's git on the engine's objects.
  [[nodiscard]] Git user_on_own_objects() const { return user_.with("GIT_OBJECT_DIRECTORY", own_objects_); }
  /// The user's ignore rules that are not in the tree.
  [[nodiscard]] const std::string& ignore_rules() const { return ignore_rules_; }

  /// Likewise their attributes.
  [[nodiscard]] const std::string& attributes() const { return attributes_; }
  /// The folders of all its worktrees.
  [[nodiscard]] Result<std::vector<Path>> checkouts() const;

  /// The changed paths whose content a filter of the user's, other than LFS, turns into something else.
  [[nodiscard]] Result<std::vector<std::string>> filtered(const std::vector<Change>& changes) const;

  /// From now on `lend_to` also gives the user's branches and tags, as they are now.
  [[nodiscard]] Result<> note_refs_to_lend();

  /// Makes a git directory that sees the objects and knows the user's name.
  [[nodiscard]] Result<> lend_to(const Path& git_dir) const;

  /// Whether one of the refs that `lend_to` gives is at this object.
  [[nodiscard]] bool lends(const std::string& id) const { return lent_refs_.contains(id + ' '); }

  /// The same repository, with the engine's git on a folder of more objects, which this makes borrow the
  /// rest.
  [[nodiscard]] Result<Repository> with_objects(const Path& folder) const;

  /// The commit that a name stands for; empty if none.
  [[nodiscard]] Result<std::string> resolve(const std::string& name) const;
  /// Whether the ref's own file has this id, which takes no call of git. A ref that is packed has none.
  [[nodiscard]] bool is_seen_at(const std::string& ref, const std::string& commit) const;
  /// Here and below, a commit is an id or counts from one.
  [[nodiscard]] Result<std::string> tree_of(const std::string& commit) const;

  [[nodiscard]] Result<ListingCache::Listing> listing_of(const std::string& commit) const;
  /// Gives the user's repository what it lacks of the commit, for a ref that is set while the result lives.
  [[nodiscard]] Result<Publication> publish(const std::string& commit) const;
  /// Fails if the ref exists.
  [[nodiscard]] Result<> create_ref(const std::string& ref, const std::string& commit) const;
  [[nodiscard]] Result<> set_ref(const std::string& ref, const std::string& commit) const;

  /// Removes the locks that a killed git left on this ref, or on those below it. No other git may be using
  /// them.
  void unlock_refs(const std::string& name) const;

  /// Empty parents are left out.
  [[nodiscard]] Result<std::string> commit(const std::string& tree, const std::vector<std::string>& parents,
                                           const std::string& message) const;
  [[nodiscard]] Result<std::string> message_of(const std::string& commit) const;
  [[nodiscard]] Result<bool> is_ancestor(const std::string& older, const std::string& commit) const;
  /// It heeds `merge=union` as `ours` has it, the one driver that runs no command.
  [[nodiscard]] Result<Merge> merge(const std::string& ours, const std::string& theirs) const;
  /// Those of the paths that have `merge=union` in the commit.
  [[nodiscard]] Result<std::vector<std::string>> merged_by_union(const std::string& commit,
                                                                 const std::vector<std::string>& paths) const;
  /// What `theirs` has changed since `base`, merged into `ours`. Each is a tree, or stands for its tree.
  [[nodiscard]] Result<Merge> merge_trees(const std::string& base, const std::string& ours,
                                          const std::string& theirs) const;
  [[nodiscard]] Result<std::vector<Change>> changes(const std::string& from, const std::string& to) const;
  [[nodiscard]] Result<PathSet> changed_paths(const std::string& from, const std::string& to) const;

  /// The tree `to`, with these changes taken back.
  [[nodiscard]] Result<std::string> without(const std::string& to, const std::vector<Change>& changes) const;

  /// The tree of the user's files as they are now, less the ignored ones and those `left_out`, which are not
  /// even read. It is staged in `index`, a new file.
  [[nodiscard]] Result<std::string> stage_checkout(const Path& index, const PathSet& left_out) const;

 private:
  explicit Repository(const Git& git) : user_(git), engine_(git) {}

  [[nodiscard]] Result<> locate();
  [[nodiscard]] Result<> read_settings();
  [[nodiscard]] Result<> make_engines_git(const Path& git_dir);
  [[nodiscard]] Result<> make_borrower(const Path& git_dir, std::string_view more_config) const;

  Git user_;
  Git engine_;
  Path root_;
  std::string prefix_;
  Path objects_;
  Path own_objects_;
  Path index_;
  Path git_dir_;
  Path lfs_storage_;
  std::string tip_ref_;
  std::string promisor_;
  std::string attributes_;
  std::shared_ptr<ListingCache> listings_ = std::make_shared<ListingCache>();
  /// Of the commits that it has made.
  std::shared_ptr<RecentValues<std::string>> messages_ = std::make_shared<RecentValues<std::string>>();
  Path common_;
  std::string object_format_;
  std::string ignore_rules_;
  std::string lent_refs_;
  std::set<std::string, std::less<>> filters_;
  std::string name_ = "tgrun";
  std::string email_ = "tgrun@localhost";
};

/// By text alone, with no merge driver.
[[nodiscard]] Result<Repository::Merge> merge_commits(const Git& git, const std::string& ours,
                                                      const std::string& theirs);

/// Those of the paths whose attribute `name` has a value that `fits`. `options` are for `git check-attr`.
[[nodiscard]] Result<std::vector<std::string>> with_attribute(
    const Git& git, const std::vector<std::string>& paths, const std::string& name,
    const std::function<bool(std::string_view)>& fits, const Git::Args& options = {});

/// Whether the path is one of `roots`, or lies below one.
[[nodiscard]] bool is_in(const PathSet& roots, std::string_view path);

[[nodiscard]] std::vector<std::string> paths_of(const std::vector<Repository::Change>& changes);

}  // namespace tgrun
