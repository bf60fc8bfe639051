#include "runtime/machine/workspace/workers_git.hpp"

#include <algorithm>

#include "runtime/base/io/copy_tree.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/object_id.hpp"
#include "runtime/machine/workspace/strays.hpp"

namespace tgrun {
namespace {

constexpr std::string_view path_checkouts_file = "tgrun-checkouts";

/// git tells a hook that paths were checked out, but only its command line says from where.
constexpr std::string_view checkout_hook = R"sh(#!/bin/sh
# Notes for tgrun which files were taken from another commit.
case $0:$1:$3 in *post-checkout:*:0 | *post-index-change:1:) test -d .git || exit 0 ;; *) exit 0 ;; esac
words=$(tr '\0' '\n' < /proc/$PPID/cmdline)
case $0:$words in
  *post-checkout:*) ;;
  *read-tree*) words=$(printf '%s\n.' "$words" | tail -n 2) ;;
  *) exit 0 ;;
esac
printf '%s\n' "$words" | sed -e '/^--$/q' -e 's/^--source=//' -e 12q | while read -r word; do
  source=$(git rev-parse --quiet --verify --end-of-options "$word^{commit}") || continue
  printf '%s %s\0' "$source" "$(printf '%s\n' "$words" | grep -cx '[.:/*][.:/*]*')"
  git diff --name-only --no-renames -z "$source" --
  printf '\0'
  break
done >> .git/tgrun-checkouts 2> /dev/null
exit 0
)sh";

/// Empty unless it is a plain file, with no link on the way to it.
std::string read_in_git(const Path& tree, const Path& name) {
  constexpr std::size_t max_bytes = std::size_t{64} << 20;
  const Path path = ".git" / name;
  std::error_code error;
  if (!exists_below(tree, path) || !is_regular_file(symlink_status(tree / path, error))) return {};
  return read_file(tree / path, max_bytes).value_or("");
}

/// The plain files below a folder of the repository, counted from the repository.
std::vector<Path> files_in_git(const Path& tree, const Path& folder) {
  std::vector<Path> files;
  if (!exists_below(tree, ".git" / folder / ".")) return files;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(tree / ".git" / folder, error), end; entry != end;
       entry.increment(error)) {
    if (is_regular_file(entry->symlink_status(error)))
      files.push_back(entry->path().lexically_relative(tree / ".git"));
  }
  return files;
}

std::map<std::string, std::string, std::less<>> read_branches(const Path& tree) {
  std::map<std::string, std::string, std::less<>> branches;
  const std::string packed = read_in_git(tree, "packed-refs");
  for (std::string_view line : split(packed, '\n')) {
    const std::string_view id = take_until(line, ' ');
    if (line.starts_with("refs/heads/")) branches.emplace(line, id);
  }
  for (const Path& ref : files_in_git(tree, "refs/heads")) branches[ref] = trim(read_in_git(tree, ref));
  std::erase_if(branches, [](const auto& branch) { return !is_object_id(branch.second); });
  return branches;
}

struct ReflogEntry {
  std::string to;
  std::string message;
};

std::vector<ReflogEntry> read_reflog(const Path& tree, const Path& ref) {
  std::vector<ReflogEntry> entries;
  const std::string log = read_in_git(tree, "logs" / ref);
  for (std::string_view line : split(log, '\n')) {
    const auto words = split(take_until(line, '\t'), ' ');
    if (words.size() > 1 && is_object_id(words[1]))
      entries.push_back({std::string(words[1]), std::string(line)});
  }
  return entries;
}

/// A commit, an amendment or a merge builds on the files that are there. A checkout, a reset or the start of
/// a rebase puts others in their place.
void follow_head(const Path& tree, const std::string& start, GitUse& use) {
  use.foundations[start] = start;
  std::string at = start;
  for (const auto& [to, message] : read_reflog(tree, "HEAD")) {
    const std::string_view action = std::string_view(message).substr(0, message.find(':'));
    const std::string before = use.foundation_of(at);
    const bool leaves = action == "checkout" || action == "reset" || action.ends_with("(start)");
    if (!leaves && to != start && use.foundation_of(to) == to) use.foundations[to] = before;
    if (action == "reset" && before != start) use.reset_from.push_back(before);
    if (message.starts_with("checkout: moving from " + at) && before != at) use.side_tips.push_back(at);
    use.hides_files |= action == "commit (initial)";
    if (action == "commit" || (action == "commit (amend)" && use.commits.contains(at)))
      use.commits.insert(to);
    at = to;
  }
}

std::vector<GitUse::PathCheckout> read_path_checkouts(const Path& tree) {
  std::vector<GitUse::PathCheckout> checkouts;
  const std::string notes = read_in_git(tree, path_checkouts_file);
  for (std::string_view rest = notes; !rest.empty();) {
    GitUse::PathCheckout checkout{std::string(take_until(rest, ' '))};
    checkout.is_sweeping = take_until(rest, '\0') != "0";
    for (std::string_view path; !(path = take_until(rest, '\0')).empty();) checkout.differing.emplace(path);
    if (is_object_id(checkout.source)) checkouts.push_back(std::move(checkout));
  }
  return checkouts;
}

}  // namespace

Result<> lend_git(const Repository& repository, const Path& tree, const std::string& commit,
                  const Path& index) {
  const Path git_dir = tree / ".git";
  TGRUN_TRY(remove_tree(git_dir));
  TGRUN_TRY(repository.lend_to(git_dir));
  for (const char* folder : {"hooks", "refs/heads"}) TGRUN_TRY(make_private_folder(git_dir / folder));
  TGRUN_TRY(write_file(git_dir / "refs/heads" / slot_branch, commit + '\n'));
  TGRUN_TRY(append_file(git_dir / "config", "[core]\nlogAllRefUpdates = true\nhooksPath = .git/hooks\n"));
  TGRUN_TRY(write_file(git_dir / "info/exclude", std::string(tool_caches) + repository.ignore_rules()));
  TGRUN_TRY(write_file(git_dir / path_checkouts_file, ""));
  std::error_code error;
  for (const char* hook : {"hooks/post-checkout", "hooks/post-index-change"}) {
    TGRUN_TRY(write_file(git_dir / hook, checkout_hook));
    permissions(git_dir / hook, std::filesystem::perms::owner_all, error);
  }
  copy_file(index, git_dir / "index", error);
  last_write_time(git_dir / "index", last_write_time(index, error), error);
  return {};
}

std::string GitUse::foundation_of(const std::string& commit) const {
  const auto found = foundations.find(commit);
  return found == foundations.end() ? commit : found->second;
}

GitUse read_git_use(const Repository& repository, const Path& tree, const std::string& start) {
  GitUse use{.is_gone = !exists_below(tree, Path(".git") / path_checkouts_file), .head = start};
  if (use.is_gone) return use;
  use.hides_files = !read_in_git(tree, "info/sparse-checkout").empty();
  follow_head(tree, start, use);

  const auto branches = read_branches(tree);
  const std::string head_file = read_in_git(tree, "HEAD");
  std::string_view head = trim(head_file);
  if (consume(head, "ref: ") && branches.contains(head)) head = branches.find(head)->second;
  if (is_object_id(head)) use.head = head;
  use.hides_files |= head != use.head;
  for (const auto& [name, tip] : branches) {
    if (tip != use.head && tip != start && !repository.lends(tip)) use.side_tips.push_back(tip);
  }
  for (const ReflogEntry& entry : read_reflog(tree, "refs/stash")) use.stashes.push_back(entry.to);
  use.path_checkouts = read_path_checkouts(tree);
  return use;
}

Result<std::vector<std::string>> read_commit_messages(const Repository& repository, const Path& tree,
                                                      const GitUse& use, const std::string& start) {
  std::vector<std::string> messages;
  if (use.commits.empty()) return messages;
  const TemporaryFile objects(tree.parent_path() / "objects");
  TGRUN_TRY(link_workers_objects(tree, objects.path()));
  const Repository wider = TGRUN_TRY(repository.with_objects(objects.path()));
  const std::string log = TGRUN_TRY(
      wider.engine().run({"log", "-z", "--reverse", "--format=%H%n%B", use.head, '^' + start, "--"}));
  for (std::string_view entry : split(log, '\0')) {
    if (use.commits.contains(take_until(entry, '\n'))) messages.emplace_back(entry);
  }
  return messages;
}

bool copy_workers_index(const Path& tree, const Path& lent, const Path& copy) {
  std::error_code error;
  if (last_write_time(tree / ".git/index", error) == last_write_time(lent, error)) return false;
  const std::string index = read_in_git(tree, "index");
  return !index.empty() && write_file(copy, index);
}

Result<> link_workers_objects(const Path& tree, const Path& folder) {
  TGRUN_TRY(remove_tree(folder));
  for (const Path& file : files_in_git(tree, "objects")) {
    const Path name = file.lexically_relative("objects");
    const bool is_loose = name.parent_path().native().size() == 2;
    if (!is_loose && name.extension() != ".pack" && name.extension() != ".idx") continue;
    TGRUN_TRY(make_private_folder(folder / name.parent_path()));
    std::error_code error;
    create_hard_link(tree / ".git" / file, folder / name, error);
    if (error) copy_file(tree / ".git" / file, folder / name, error);
  }
  return {};
}

}  // namespace tgrun
