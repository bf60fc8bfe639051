#include "runtime/machine/workspace/repository.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/path_pattern.hpp"
#include "runtime/machine/workspace/line_ends.hpp"
#include "runtime/machine/workspace/loose_object.hpp"
#include "runtime/machine/workspace/object_id.hpp"

namespace tgrun {
namespace {

/// git-lfs starts outside the work tree, so that it reads no .lfsconfig of a worker's. It has no remote
/// there, and leaves the pointer where the user has no content.
std::string lfs_filter_on(const Path& storage) {
  return fmt::format(
      "[filter \"lfs\"]\nrequired = true\nprocess = {}\n[lfs]\nskipdownloaderrors = true\nstorage = {}\n",
      quoted_for_git(R"(cd "$GIT_DIR" && unset GIT_WORK_TREE GIT_INDEX_FILE && exec git-lfs filter-process)"),
      quoted_for_git(storage.native()));
}

Result<> borrow_objects(const Path& folder, const std::vector<Path>& lenders) {
  std::string lines;
  for (const Path& lender : lenders) lines += lender.native() + '\n';
  const Path list = folder / "info/alternates";
  if (read_file(list).value_or("") == lines) return {};
  TGRUN_TRY(make_private_folder(list.parent_path()));
  return replace_file(list, lines);
}

}  // namespace

Result<Repository::Merge> merge_commits(const Git& git, const std::string& ours, const std::string& theirs) {
  const Git::Answer answer =
      TGRUN_TRY(git.ask({"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs}));
  std::string_view rest = answer.text;
  Repository::Merge merged{std::string(take_until(rest, '\0'))};
  for (const std::string_view path : split(rest, '\0')) merged.conflicts.emplace_back(path);
  if (merged.tree.empty()) return cannot_go_on(fmt::format("git cannot merge {} into {}", theirs, ours));
  if (!answer.yes && merged.conflicts.empty()) merged.conflicts.emplace_back("(a renamed folder)");
  return merged;
}

Result<Repository> Repository::open(Launcher& launcher, const Path& workdir, const Path& scratch,
                                    const Path& lock_file) {
  Repository repository(Git(launcher, scratch, lock_file).as_user_in(workdir));
  TGRUN_TRY(repository.locate());
  repository.user_ = repository.user_.as_user_in(repository.root_);
  TGRUN_TRY(repository.read_settings());
  TGRUN_TRY(repository.make_engines_git(scratch / "engine.git"));
  TGRUN_TRY(repository.keep_objects_in(scratch / "engine.git/objects", {}));
  return repository;
}

Result<> Repository::make_engines_git(const Path& git_dir) {
  engine_ = user_.in_private(git_dir);
  if (lfs_storage_.empty()) return make_borrower(git_dir, "");
  TGRUN_TRY(make_borrower(git_dir, lfs_filter_on(lfs_storage_)));
  // The other version of a conflicting file has a name that no pattern of the project fits.
  const std::string side_files = "*~" + replace_all(std::string(2 * id_bytes(), '?'), "?", "[0-9a-f]");
  return write_file(git_dir / "info/attributes",
                    fmt::format("{}\n{} filter=lfs -text\n", attributes_, side_files));
}

Result<> Repository::keep_objects_in(const Path& folder, std::string tip) {
  own_objects_ = folder;
  tip_ref_ = std::move(tip);
  engine_ = engine_.with("GIT_OBJECT_DIRECTORY", folder);
  return borrow_objects(folder, {objects_});
}

std::size_t Repository::id_bytes() const {
  constexpr std::size_t sha1_bytes = 20;
  constexpr std::size_t sha256_bytes = 32;
  return object_format_ == "sha256" ? sha256_bytes : sha1_bytes;
}

std::vector<Path> Repository::lent_folders() const {
  std::vector<Path> folders{own_objects_, objects_};
  if (!lfs_storage_.empty()) folders.push_back(lfs_storage_ / "objects");
  return folders;
}

Repository Repository::of_engine(const Git& git) {
  return Repository(git);
}

Result<> Repository::locate() {
  const std::string answer = TGRUN_TRY(
      user_.run({"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--git-dir",
                 "--git-path", "objects", "--git-path", "index", "--show-object-format", "--show-prefix"}));
  std::string_view rest = answer;
  for (Path* path : {&root_, &common_, &git_dir_, &objects_, &index_}) *path = take_until(rest, '\n');
  object_format_ = take_until(rest, '\n');
  prefix_ = take_until(rest, '\n');
  if (!rest.empty()) return bad_input("the path of the repository holds a line break");
  return {};
}

Result<> Repository::read_settings() {
  const std::string wanted =
      R"(^(user\.(name|email)|core\.excludesfile|lfs\.storage|filter\..*\.(smudge|process))"
      R"(|remote\..*\.promisor)$)";
  const std::string settings =
      TGRUN_TRY(user_.ask({"config", "-z", "--type=path", "--get-regexp", wanted})).text;
  Path global_ignore =
      Path(own_variable("XDG_CONFIG_HOME").value_or(own_variable("HOME").value_or("") + "/.config")) /
      "git/ignore";
  Path lfs_storage = common_ / "lfs";
  for (std::string_view setting : split(settings, '\0')) {
    std::string_view key = take_until(setting, '\n');
    if (setting.empty()) continue;
    if (key == "user.name") name_ = setting;
    if (key == "user.email") email_ = setting;
    if (key == "core.excludesfile") global_ignore = root_ / setting;
    if (key == "lfs.storage") lfs_storage = common_ / setting;
    if (consume(key, "remote.")) promisor_ = key.substr(0, key.rfind('.'));
    if (consume(key, "filter.") && setting != "cat") filters_.emplace(key.substr(0, key.rfind('.')));
  }
  if (Environment().has_program("git-lfs", "/") && filters_.erase("lfs") > 0) lfs_storage_ = lfs_storage;
  for (const Path& file : {global_ignore, common_ / "info/exclude"})
    ignore_rules_ += read_file(file).value_or("") + '\n';
  attributes_ = read_file(common_ / "info/attributes").value_or("");
  return {};
}

Result<std::vector<Path>> Repository::checkouts() const {
  std::vector<Path> folders;
  const std::string facts = TGRUN_TRY(user_.run({"worktree", "list", "--porcelain", "-z"}));
  for (std::string_view fact : split(facts, '\0')) {
    if (consume(fact, "worktree ")) folders.emplace_back(fact);
  }
  return folders;
}

Result<std::vector<std::string>> Repository::filtered(const std::vector<Change>& changes) const {
  std::vector<std::string> files;
  if (filters_.empty()) return files;
  for (const Change& change : changes) {
    if (change.new_mode.starts_with("100")) files.push_back(change.path);
  }
  return with_attribute(user_, files, "filter",
                        [&](std::string_view name) { return filters_.contains(name); });
}

Result<> Repository::note_refs_to_lend() {
  const std::string refs = TGRUN_TRY(user_.run(
      {"for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"}));
  for (const std::string_view line : split(refs, '\n')) {
    if (!line.contains(" refs/heads/tgrun/")) lent_refs_.append(line).push_back('\n');
  }
  return {};
}

Result<> Repository::make_borrower(const Path& git_dir, std::string_view more_config) const {
  TGRUN_TRY(make_git_dir(git_dir, object_format_,
                         fmt::format("[user]\nname = {}\nemail = {}\n{}", quoted_for_git(name_),
                                     quoted_for_git(email_), more_config)));
  if (!attributes_.empty()) TGRUN_TRY(write_file(git_dir / "info/attributes", attributes_));
  const auto shallow = read_file(common_ / "shallow");
  return shallow ? write_file(git_dir / "shallow", *shallow) : Result<>();
}

Result<> Repository::lend_to(const Path& git_dir) const {
  constexpr std::string_view lfs_filter =
      "[filter \"lfs\"]\nrequired = true\nclean = git-lfs clean -- %f\nsmudge = git-lfs smudge -- %f\n"
      "process = git-lfs filter-process\n";
  TGRUN_TRY(make_borrower(git_dir, lfs_storage_.empty() ? "" : lfs_filter));
  if (!lent_refs_.empty()) TGRUN_TRY(write_file(git_dir / "packed-refs", lent_refs_));
  // git-lfs looks for content beside those that are named here.
  return write_file(git_dir / "objects/info/alternates",
                    fmt::format("{}\n{}\n", objects_.native(), own_objects_.native()));
}

Result<Repository> Repository::with_objects(const Path& folder) const {
  TGRUN_TRY(borrow_objects(folder, {own_objects_}));
  Repository wider = *this;
  wider.engine_ = engine_.with("GIT_OBJECT_DIRECTORY", folder);
  wider.listings_ = std::make_shared<ListingCache>();
  return wider;
}

Result<std::string> Repository::resolve(const std::string& name) const {
  return std::string(trim(TGRUN_TRY(user_on_own_objects().ask({"rev-parse", "--quiet", "--verify",
                                                               "--end-of-options", name + "^{commit}"}))
                              .text));
}

Result<std::string> Repository::tree_of(const std::string& commit) const {
  std::string tree = listings_->tree_of(commit);
  if (!tree.empty()) return tree;
  tree = TGRUN_TRY(engine_.line({"rev-parse", "--verify", "--end-of-options", commit + "^{tree}"}));
  listings_->note_tree(commit, tree);
  return tree;
}

Result<ListingCache::Listing> Repository::listing_of(const std::string& commit) const {
  return listings_->get(engine_, commit);
}

bool Repository::is_seen_at(const std::string& ref, const std::string& commit) const {
  return !ref.empty() && read_file(common_ / ref).value_or("") == commit + '\n';
}

Result<Publication> Repository::publish(const std::string& commit) const {
  if (is_seen_at(tip_ref_, commit)) return Publication();
  if (const std::string parent = listings_->parent_of(commit); is_seen_at(tip_ref_, parent))
    return Publication::of(engine_, fmt::format("{}\n^{}\n", commit, parent), own_objects_, objects_);

  // What these reach is safe from `git gc`. An attempt's ref would not do, since it is overwritten.
  Git::Args args{"rev-list", "--boundary", commit, "--ignore-missing", "--not", "HEAD", "--branches"};
  if (!tip_ref_.empty()) args.push_back(tip_ref_);
  args.emplace_back("--");
  const std::string commits = TGRUN_TRY(user_on_own_objects().run(args));
  if (commits.empty()) return Publication();
  return Publication::of(engine_, replace_all(commits, "-", "^"), own_objects_, objects_);
}

Result<> Repository::create_ref(const std::string& ref, const std::string& commit) const {
  const Publication objects = TGRUN_TRY(publish(commit));
  TGRUN_TRY(user_.run({"update-ref", "--no-deref", "-m", "tgrun", ref, commit, ""}));
  return {};
}

Result<> Repository::set_ref(const std::string& ref, const std::string& commit) const {
  const Publication objects = TGRUN_TRY(publish(commit));
  TGRUN_TRY(user_.run({"update-ref", "--no-deref", ref, commit}));
  return {};
}

void Repository::unlock_refs(const std::string& name) const {
  ::unlink((common_ / (name + ".lock")).c_str());
  for (const Path& entry : list_folder(common_ / name)) {
    unlock_refs(Path(name) / (entry.extension() == ".lock" ? entry.stem() : entry.filename()));
  }
}

Result<std::string> Repository::commit(const std::string& tree, const std::vector<std::string>& parents,
                                       const std::string& message) const {
  const auto id_of = [&](const std::string& name) {
    return is_object_id(name) ? name : engine_.line({"rev-parse", "--verify", "--end-of-options", name});
  };
  NewCommit made{.tree = TGRUN_TRY(id_of(tree)), .name = name_, .email = email_, .message = message};
  for (const std::string& parent : parents) {
    if (!parent.empty()) made.parents.push_back(TGRUN_TRY(id_of(parent)));
  }
  std::string id = TGRUN_TRY(write_commit_object(engine_, made, id_bytes()));
  listings_->note_tree(id, made.tree);
  if (made.parents.size() == 1) listings_->note_parent(id, made.parents.front());
  messages_->put(id, std::string(trim(message)));
  return id;
}

Result<std::string> Repository::message_of(const std::string& commit) const {
  if (auto known = messages_->find(commit)) return std::move(*known);
  return std::string(trim(TGRUN_TRY(engine_.run({"log", "-1", "--format=%B", commit, "--"}))));
}

Result<bool> Repository::is_ancestor(const std::string& older, const std::string& commit) const {
  if (!older.empty() && listings_->parent_of(commit) == older) return true;
  return TGRUN_TRY(engine_.ask({"merge-base", "--is-ancestor", older, commit})).yes;
}

Result<Repository::Merge> Repository::merge(const std::string& ours, const std::string& theirs) const {
  if (!ours.empty() && listings_->parent_of(theirs) == ours) return Merge{TGRUN_TRY(tree_of(theirs))};
  Merge merged = TGRUN_TRY(merge_commits(engine_, ours, theirs));
  if (merged.conflicts.empty()) return merged;
  // A merge without a checkout reads no .gitattributes by itself.
  std::string rules;
  for (const std::string& path : TGRUN_TRY(merged_by_union(ours, merged.conflicts)))
    rules += quoted_for_git(trim(ignore_line(path), "\n")) + " merge=union\n";
  if (rules.empty()) return merged;
  const TemporaryFile attributes(engine_.scratch_file());
  TGRUN_TRY(write_file(attributes.path(), rules));
  return merge_commits(engine_.with_setting("core.attributesFile", attributes.path()), ours, theirs);
}

Result<std::vector<std::string>> Repository::merged_by_union(const std::string& commit,
                                                             const std::vector<std::string>& paths) const {
  Leaves files;
  const auto listing = TGRUN_TRY(listing_of(commit));
  for (const TreeListing::Entry& file : listing->attribute_files())
    files[std::string(file.path)] = {std::string(file.mode), std::string(file.id)};
  if (files.empty() || paths.empty()) return {};
  const TemporaryFile index(engine_.scratch_file());
  const Git git = engine_.with("GIT_INDEX_FILE", index.path());
  TGRUN_TRY(add_to_index(git, files));
  const auto is_union = [](std::string_view driver) { return driver == "union"; };
  return with_attribute(git, paths, "merge", is_union, {"--cached"});
}

Result<Repository::Merge> Repository::merge_trees(const std::string& base, const std::string& ours,
                                                  const std::string& theirs) const {
  const std::string root = TGRUN_TRY(commit(base + "^{tree}", {}, "The base of a merge"));
  const std::string left = TGRUN_TRY(commit(ours + "^{tree}", {root}, "One side"));
  return merge(left, TGRUN_TRY(commit(theirs + "^{tree}", {root}, "The other side")));
}

Result<std::vector<Repository::Change>> Repository::changes(const std::string& from,
                                                            const std::string& to) const {
  if (from == to) return {};
  const std::string raw = TGRUN_TRY(listings_->difference(engine_, from, to));
  std::vector<Change> all;
  for (std::string_view rest = raw; consume(rest, ":");) {
    const auto facts = split(take_until(rest, '\0'), ' ');
    Change change{std::string(facts.at(0)), std::string(facts.at(1)), std::string(facts.at(2)),
                  std::string(take_until(rest, '\0'))};
    if (change.old_mode != "040000" && change.new_mode != "040000") all.push_back(std::move(change));
  }
  return all;
}

Result<PathSet> Repository::changed_paths(const std::string& from, const std::string& to) const {
  const auto paths = paths_of(TGRUN_TRY(changes(from, to)));
  return PathSet(paths.begin(), paths.end());
}

Result<std::string> Repository::without(const std::string& to, const std::vector<Change>& changes) const {
  if (changes.empty()) return to;
  Leaves leaves;
  for (const Change& change : changes) leaves[change.path] = {change.old_mode, change.old_id};
  return edit_tree(engine_, *TGRUN_TRY(listing_of(to)), leaves, id_bytes());
}

Result<std::string> Repository::stage_checkout(const Path& index, const PathSet& left_out) const {
  // A copy of the user's index spares git from reading every file. Its time says which entries can be
  // trusted.
  if (std::error_code error; std::filesystem::copy_file(index_, index, error)) {
    last_write_time(index, last_write_time(index_, error), error);
  }
  const Git git = user_on_own_objects().with("GIT_INDEX_FILE", index);
  std::string paths;
  for (const std::string& path : left_out) paths += fmt::format(":(exclude,literal){}{}", path, '\0');
  Git::Args add{"add", "--all", "--ignore-errors"};
  if (!paths.empty()) add.insert(add.end(), {"--pathspec-from-file=-", "--pathspec-file-nul"});
  TGRUN_TRY(git.ask(add, paths));
  std::string staged = TGRUN_TRY(git.line({"write-tree"}));
  const std::string head = TGRUN_TRY(resolve("HEAD"));
  if (head.empty()) return staged;

  std::vector<Change> changed = TGRUN_TRY(changes(head, staged));
  Leaves committed;
  for (const Change& change : changed) committed[change.path] = {change.old_mode, change.old_id};
  const auto ids = TGRUN_TRY(hash_unnormalised(git, root_, std::move(committed)));
  std::erase_if(changed, [&](const Change& change) { return !ids.contains(change.path); });
  for (Change& change : changed) change = {change.new_mode, {}, ids.at(change.path), change.path};
  return without(staged, changed);
}

Result<std::vector<std::string>> with_attribute(const Git& git, const std::vector<std::string>& paths,
                                                const std::string& name,
                                                const std::function<bool(std::string_view)>& fits,
                                                const Git::Args& options) {
  std::vector<std::string> found;
  if (paths.empty()) return found;
  Git::Args args{"check-attr", "-z", "--stdin", name};
  args.insert(args.begin() + 1, options.begin(), options.end());
  const std::string answer = TGRUN_TRY(git.run(args, each_with_a_zero(paths)));
  const auto words = split(answer, '\0');
  for (std::size_t at = 0; at + 2 < words.size(); at += 3) {
    if (fits(words[at + 2])) found.emplace_back(words[at]);
  }
  return found;
}

bool is_in(const PathSet& roots, std::string_view path) {
  for (; path.contains('/'); path = path.substr(0, path.rfind('/'))) {
    if (roots.contains(path)) return true;
  }
  return roots.contains(path);
}

std::vector<std::string> paths_of(const std::vector<Repository::Change>& changes) {
  std::vector<std::string> paths;
  std::ranges::transform(changes, std::back_inserter(paths), &Repository::Change::path);
  return paths;
}

}  // namespace tgrun
