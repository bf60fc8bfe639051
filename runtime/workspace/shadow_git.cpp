#include "runtime/workspace/shadow_git.hpp"

#include <set>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/text/ascii.hpp"

namespace tgrun {

ShadowGit::ShadowGit(Launcher& launcher, const RunFolder& folder, const Path& workdir, Limits limits)
    : git_(launcher, folder.checkpoints(), workdir, folder.process_lock()), limits_(limits) {}

/// By hand and not with `git init`, so that it mends whatever a kill left half made.
Result<> ShadowGit::prepare() const {
  const Path& root = git_.git_dir();
  for (const char* folder : {"objects", "refs", "info"}) TGRUN_TRY(make_private_folder(root / folder));
  ::unlink((root / "index.lock").c_str());
  TGRUN_TRY(write_file(root / "HEAD", "ref: refs/heads/checkpoints\n"));
  // The project's .gitattributes must neither change the bytes that are saved nor hide a change from review.
  return write_file(root / "info/attributes", "* -text -filter -ident -working-tree-encoding !eol !diff\n");
}

Result<std::string> ShadowGit::output_of(const Git::Call& call, const StopTokens& stop) const {
  constexpr std::size_t max_bytes = std::size_t{32} << 20;
  return read_file(TGRUN_TRY(git_.run(call, stop)), max_bytes);
}

Result<> ShadowGit::check_size(const StopTokens& stop) {
  if (too_large_) return std::unexpected(*too_large_);
  const std::string listing =
      TGRUN_TRY(output_of({{"ls-files", "-z", "-c", "-o", "--exclude-standard"}}, stop));
  std::size_t files = 0;
  std::uintmax_t bytes = 0;
  for (std::string_view rest = listing; !rest.empty();) {
    struct stat facts{};
    if (::lstat((git_.work_tree() / take_until(rest, '\0')).c_str(), &facts) != 0) continue;
    bytes += static_cast<std::uintmax_t>(facts.st_size);
    if (++files <= limits_.files && bytes <= limits_.bytes) continue;
    too_large_ =
        cannot_go_on(fmt::format("the folder holds more than {} files or {} MiB that no .gitignore ignores",
                                 limits_.files, limits_.bytes >> 20))
            .error();
    return std::unexpected(*too_large_);
  }
  return {};
}

Result<std::string> ShadowGit::snapshot(const StopTokens& stop) {
  TGRUN_TRY(prepare());
  TGRUN_TRY(check_size(stop));
  // Status 1 is for what git had to leave out, such as an unreadable file.
  const Git::Call add{.args = {"add", "--all", "--ignore-errors"}, .highest_good_status = 1};
  // Other tasks work in the folder meanwhile, and git gives up on a file that goes away under its hands.
  constexpr int max_tries = 3;
  auto added = git_.run(add, stop);
  for (int tries = 1; !added && tries < max_tries; ++tries) added = git_.run(add, stop);
  TGRUN_TRY(std::move(added));
  return std::string(trim(TGRUN_TRY(output_of({{"write-tree"}}, stop))));
}

Result<std::string> ShadowGit::checkpoint(const StopTokens& stop) {
  const std::scoped_lock lock(mutex_);
  return snapshot(stop);
}

Result<std::string> ShadowGit::changes_since(const std::string& checkpoint, const StopTokens& stop) {
  constexpr std::size_t max_bytes = 100'000;
  const std::scoped_lock lock(mutex_);
  const std::string now = TGRUN_TRY(snapshot(stop));
  return read_excerpt(
      TGRUN_TRY(git_.run({{"diff-tree", "-r", "-M", "--patch-with-stat", checkpoint, now}}, stop)),
      max_bytes);
}

Result<> ShadowGit::restore(const std::string& checkpoint, const std::string& current) {
  const std::scoped_lock lock(mutex_);
  // A file that is new to the checkpoints may be old all the same: it was ignored then, as `.env` is, and
  // someone has changed .gitignore since. So new files go last, and only those that the old rules do not
  // ignore.
  const std::string added = TGRUN_TRY(
      output_of({{"diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", checkpoint, current}}, {}));
  TGRUN_TRY(git_.run({{"update-index", "--force-remove", "-z", "--stdin"}, added}, {}));
  TGRUN_TRY(git_.run({{"read-tree", "--reset", "-u", checkpoint}}, {}));

  const auto names = split(added, '\0');
  std::set<std::string_view> to_remove(names.begin(), names.end());
  // A new .gitignore can hide other new files until it is gone itself.
  for (std::size_t before = 0; std::exchange(before, to_remove.size()) != to_remove.size();) {
    const std::string strays = TGRUN_TRY(output_of({{"ls-files", "-z", "-o", "--exclude-standard"}}, {}));
    for (const std::string_view stray : split(strays, '\0')) {
      if (to_remove.erase(stray) > 0) remove_with_empty_parents(stray);
    }
  }
  return {};
}

void ShadowGit::remove_with_empty_parents(const Path& relative) const {
  ::unlink((git_.work_tree() / relative).c_str());
  Path folder = relative.parent_path();
  while (!folder.empty() && ::rmdir((git_.work_tree() / folder).c_str()) == 0) folder = folder.parent_path();
}

}  // namespace tgrun
