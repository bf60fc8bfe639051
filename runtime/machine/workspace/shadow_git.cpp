#include "runtime/machine/workspace/shadow_git.hpp"

#include <set>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/io/copy_tree.hpp"
#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/path_pattern.hpp"
#include "runtime/machine/workspace/strays.hpp"

namespace tgrun {
namespace {

namespace fs = std::filesystem;

/// Patterns that match just these paths.
std::string as_patterns(std::string_view paths) {
  std::string patterns;
  for (const std::string_view path : split(paths, '\0')) {
    // If the whole folder is ignored, it is still where the work is.
    if (path != "./") patterns += ignore_line(path);
  }
  return patterns;
}

bool is_built(const Path& file) {
  constexpr std::size_t sample_bytes = 512;
  return read_file(file, sample_bytes).value_or("").contains('\0');
}

/// Adds to `found` each file that has to give way if `relative` is written.
void add_obstacles(const Path& root, const Path& relative, std::string& found) {
  Path path;
  std::error_code error;
  for (const Path& part : relative) {
    path /= part;
    const auto status = fs::symlink_status(root / path, error);
    if (fs::is_regular_file(status) || fs::is_symlink(status)) found.append(path).push_back('\0');
    if (!fs::is_directory(status)) return;
  }
  for (const Path& inside : list_folder(root / path)) add_obstacles(root, path / inside.filename(), found);
}

}  // namespace

ShadowGit::ShadowGit(Launcher& launcher, const RunFolder& folder, const Path& workdir, Limits limits)
    : git_dir_(folder.checkpoints()),
      workdir_(workdir),
      users_git_(Git(launcher, git_dir_, folder.process_lock()).as_user_in(workdir)),
      git_(users_git_.in_private(git_dir_).with_tree(workdir)),
      limits_(limits) {}

Result<> ShadowGit::prepare(const StopTokens& stop) {
  // Only once, since surveys read the repository meanwhile.
  if (!is_made_) {
    TGRUN_TRY(make_git_dir(git_dir_));
    // The project's .gitattributes must neither change the bytes that are saved nor hide a change from
    // review.
    TGRUN_TRY(write_file(git_dir_ / "info/attributes",
                         "* -text -filter -ident -working-tree-encoding !eol !diff\n"));
    is_made_ = true;
  }
  ::unlink((git_dir_ / "index.lock").c_str());
  // Rules from above the folder and from the user's settings are known only to the user's git, if there is
  // one.
  const auto ignored =
      users_git_.until(stop).run({"ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory"});
  return write_file(git_dir_ / "info/exclude", std::string(tool_caches) + as_patterns(ignored.value_or("")));
}

Result<> ShadowGit::check_size(const Git& git) {
  const std::string listing = TGRUN_TRY(git.run({"ls-files", "-z", "-c", "-o", "--exclude-standard"}));
  std::size_t files = 0;
  std::uintmax_t bytes = 0;
  for (std::string_view rest = listing; !rest.empty();) {
    struct stat facts{};
    if (::lstat((workdir_ / take_until(rest, '\0')).c_str(), &facts) != 0) continue;
    bytes += static_cast<std::uintmax_t>(facts.st_size);
    if (++files <= limits_.files && bytes <= limits_.bytes) continue;
    too_large_ =
        cannot_go_on(fmt::format("the folder holds more than {} files or {} MiB that git does not ignore",
                                 limits_.files, limits_.bytes >> 20))
            .error();
    return std::unexpected(*too_large_);
  }
  return {};
}

Result<std::string> ShadowGit::snapshot(const StopTokens& stop, std::string_view ignored_but_wanted) {
  if (too_large_) return std::unexpected(*too_large_);
  const Git git = git_.until(stop);
  TGRUN_TRY(prepare(stop));
  TGRUN_TRY(check_size(git));
  // Other tasks work in the folder meanwhile, and git gives up on a file that goes away under its hands.
  constexpr int max_tries = 3;
  const Git::Args add{"add", "--all", "--ignore-errors"};
  auto added = git.ask(add);
  for (int tries = 1; !added && tries < max_tries; ++tries) added = git.ask(add);
  TGRUN_TRY(std::move(added));

  // A file that the user's repository tracks counts, whatever the rules say.
  std::string wanted(ignored_but_wanted);
  const std::string tracked =
      users_git_.until(stop).run({"ls-files", "-z", "-c", "-i", "--exclude-standard"}).value_or("");
  for (const std::string_view path : split(tracked, '\0')) add_obstacles(workdir_, path, wanted);
  if (!wanted.empty()) TGRUN_TRY(git.run({"update-index", "--add", "--replace", "-z", "--stdin"}, wanted));

  std::string tree = TGRUN_TRY(git.line({"write-tree"}));
  TGRUN_TRY(save_modes(tree));
  return tree;
}

/// git knows only whether a file is executable, and would restore a private key as readable by all.
Result<> ShadowGit::save_modes(const std::string& tree) const {
  std::string modes;
  const std::string listing = TGRUN_TRY(git_.run({"ls-files", "-z"}));
  for (const std::string_view path : split(listing, '\0')) {
    struct stat facts{};
    if (::lstat((workdir_ / path).c_str(), &facts) == 0 && S_ISREG(facts.st_mode) &&
        (facts.st_mode & S_IROTH) == 0) {
      modes += fmt::format("{} {}{}", facts.st_mode & ACCESSPERMS, path, '\0');
    }
  }
  return write_file(git_dir_ / "info" / (tree + ".modes"), modes);
}

void ShadowGit::restore_modes(const std::string& tree) const {
  const std::string modes = read_file(git_dir_ / "info" / (tree + ".modes")).value_or("");
  for (std::string_view entry : split(modes, '\0')) {
    if (const auto mode = parse_number<mode_t>(take_until(entry, ' ')))
      ::chmod((workdir_ / entry).c_str(), *mode);
  }
}

Result<std::string> ShadowGit::checkpoint(const StopTokens& stop) {
  const std::scoped_lock lock(mutex_);
  return snapshot(stop);
}

Result<> ShadowGit::write_changes(const std::string& checkpoint, const Path& patch, const StopTokens& stop) {
  const std::scoped_lock lock(mutex_);
  const std::string now = TGRUN_TRY(snapshot(stop));
  return git_.until(stop).run_into(patch, {"diff-tree", "-r", "-M", "--patch-with-stat", checkpoint, now});
}

Result<std::map<std::string, ShadowGit::Edit>> ShadowGit::edits(const std::string& from,
                                                                const std::string& to) {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, Edit> all;
  const std::string counts = TGRUN_TRY(git_.run({"diff-tree", "-r", "-z", "--numstat", from, to}));
  for (std::string_view entry : split(counts, '\0')) {
    take_until(entry, '\t');
    const bool has_lost_lines = take_until(entry, '\t') != "0";
    all.emplace(entry, has_lost_lines ? Edit::rewritten : Edit::extended);
  }
  const std::string added =
      TGRUN_TRY(git_.run({"diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", from, to}));
  for (const std::string_view path : split(added, '\0')) all[std::string(path)] = Edit::added;
  return all;
}

Result<> ShadowGit::note_work_of(const std::string& task) {
  const std::string tree = TGRUN_TRY(checkpoint({}));
  TGRUN_TRY(make_private_folder(git_dir_ / "work"));
  return replace_file(git_dir_ / "work" / task, tree);
}

std::string ShadowGit::work_of(const std::string& task) const {
  return read_file(git_dir_ / "work" / task).value_or("");
}

Result<> ShadowGit::copy_out(const std::string& checkpoint, const Path& folder) {
  constexpr std::uintmax_t max_ignored_bytes = 1 << 20;
  TGRUN_TRY(make_private_folder(folder));
  const TemporaryFile index(git_.scratch_file());
  TGRUN_TRY(git_.with_tree(folder)
                .with("GIT_INDEX_FILE", index.path())
                .run({"read-tree", "--reset", "-u", checkpoint}));

  const std::scoped_lock lock(mutex_);
  const std::string ignored =
      TGRUN_TRY(git_.run({"ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory"}));
  std::vector<std::string> copied;
  for (const std::string_view entry : split(ignored, '\0')) {
    // What was built from the work must not answer for another tree, so of folders only packages come along.
    const Path path = trim(entry, "/");
    std::error_code error;
    const bool is_needed =
        entry.ends_with('/')
            ? is_one_of(path.filename().native(), "node_modules .venv venv vendor")
            : fs::file_size(workdir_ / path, error) <= max_ignored_bytes && !is_built(workdir_ / path);
    if (is_needed) TGRUN_TRY(copy_tree(workdir_, folder, path, IfThere::keep, copied));
  }
  return {};
}

Result<std::string> ShadowGit::save_before_restoring(const std::string& checkpoint) {
  const std::scoped_lock lock(mutex_);
  const std::string now = TGRUN_TRY(snapshot({}));
  // What the checkpoint brings back may be in the place of files that are ignored by now.
  const std::string coming =
      TGRUN_TRY(git_.run({"diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", now, checkpoint}));
  std::string obstacles;
  for (const std::string_view path : split(coming, '\0')) add_obstacles(workdir_, path, obstacles);
  return obstacles.empty() ? now : snapshot({}, obstacles);
}

Result<std::vector<std::string>> ShadowGit::restore(const std::string& checkpoint, const std::string& saved) {
  const std::scoped_lock lock(mutex_);
  // A file that is new to the checkpoints may be old all the same: it was ignored then, as `.env` is, and
  // someone has changed .gitignore since. So new files go last, and only those that the old rules do not
  // ignore.
  const std::string added =
      TGRUN_TRY(git_.run({"diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", checkpoint, saved}));
  TGRUN_TRY(git_.run({"update-index", "--force-remove", "-z", "--stdin"}, added));
  TGRUN_TRY(git_.run({"read-tree", "--reset", "-u", checkpoint}));
  restore_modes(checkpoint);

  const auto names = split(added, '\0');
  std::set<std::string_view> candidates(names.begin(), names.end());
  std::vector<std::string> removed;
  // A new .gitignore can hide other new files until it is gone itself.
  for (std::size_t before = 0; std::exchange(before, candidates.size()) != candidates.size();) {
    TGRUN_TRY(prepare({}));
    const std::string strays = TGRUN_TRY(git_.run({"ls-files", "-z", "-o", "--exclude-standard"}));
    for (const std::string_view stray : split(strays, '\0')) {
      if (candidates.erase(stray) > 0) remove_with_empty_parents(removed.emplace_back(stray));
    }
  }
  return removed;
}

void ShadowGit::remove_with_empty_parents(const Path& relative) const {
  ::unlink((workdir_ / relative).c_str());
  Path folder = relative.parent_path();
  while (!folder.empty() && ::rmdir((workdir_ / folder).c_str()) == 0) folder = folder.parent_path();
}

}  // namespace tgrun
