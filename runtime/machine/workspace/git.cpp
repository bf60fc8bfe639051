#include "runtime/machine/workspace/git.hpp"

#include <atomic>

#include <fmt/format.h>
#include <unistd.h>

#include "runtime/base/io/temporary_file.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/machine/process/own_programs.hpp"

namespace tgrun {
namespace {

constexpr Duration git_timeout = std::chrono::minutes(10);

/// It says how to reach a remote, and not where a repository is.
bool is_users_setting(std::string_view variable) {
  return std::ranges::any_of(
      split("GIT_CONFIG GIT_SSH GIT_SSL_ GIT_ASKPASS GIT_PROXY_ GIT_ALLOW_PROTOCOL", ' '),
      [&](std::string_view start) { return variable.starts_with(start); });
}

std::string cause_of(const ProcessResult& result, const Path& errors) {
  constexpr std::size_t max_bytes = 2000;
  if (result.exit.timed_out) return "it took over ten minutes";
  if (result.end == ProcessResult::End::stopped) return "it was stopped";
  if (!result.cause.empty()) return result.cause;
  const std::string text = read_excerpt(errors, max_bytes).value_or("");
  const auto start = std::min(text.find("fatal: "), text.find("error: "));
  return start == std::string::npos ? std::string(last_lines(text, 1))
                                    : text.substr(start, text.find('\n', start) - start);
}

/// `merge-tree --write-tree` came with git 2.38.
bool is_too_old(std::string_view version) {
  consume(version, "git version ");
  const int major = parse_number<int>(take_until(version, '.')).value_or(0);
  const int minor = parse_number<int>(take_until(version, '.')).value_or(0);
  return std::pair(major, minor) < std::pair(2, 38);
}

}  // namespace

Git::Git(Launcher& launcher, Path scratch, Path lock_file)
    : launcher_(&launcher), scratch_(std::move(scratch)), lock_file_(std::move(lock_file)) {
  for (const std::string& entry : Environment().entries()) {
    if (entry.starts_with("GIT_") && !is_users_setting(entry))
      environment_.unset(entry.substr(0, entry.find('=')));
  }
  environment_.set("GIT_OPTIONAL_LOCKS", "0");
  environment_.set("GIT_TERMINAL_PROMPT", "0");
  environment_.set("LC_ALL", "C");
}

Git Git::as_user_in(const Path& directory) const {
  Git git = *this;
  git.directory_ = directory;
  return git;
}

Git Git::in_private(const Path& git_dir) const {
  Git git = with("GIT_DIR", git_dir).with("GIT_CONFIG_GLOBAL", "/dev/null").with("GIT_CONFIG_NOSYSTEM", "1");
  for (const char* name : {"GIT_CONFIG", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"})
    git.environment_.unset(name);
  git.directory_ = git_dir;
  return git;
}

Git Git::with_tree(const Path& work_tree) const {
  Git git = with("GIT_WORK_TREE", work_tree);
  git.directory_ = work_tree;
  return git;
}

Git Git::with(const std::string& variable, std::string value) const {
  Git git = *this;
  git.environment_.set(variable, std::move(value));
  return git;
}

Git Git::with_setting(const std::string& key, const std::string& value) const {
  Git git = *this;
  git.settings_.insert(git.settings_.end(), {"-c", key + '=' + value});
  return git;
}

Git Git::until(StopTokens stop) const {
  Git git = *this;
  git.stop_ = std::move(stop);
  return git;
}

Path Git::object_folder() const {
  return environment_.find("GIT_OBJECT_DIRECTORY")
      .value_or(environment_.find("GIT_DIR").value_or("") + "/objects");
}

Path Git::scratch_file() const {
  static std::atomic<std::uint64_t> count = 0;
  return scratch_ / fmt::format("git-{}-{}", ::getpid(), ++count);
}

/// The user's git knows the user's repositories best, so a bundle's only stands in for one that is too old.
Git::Args Git::program() const {
  const auto needs_bundled = [&] {
    Git users(*launcher_, scratch_, {});
    users.may_use_bundled_ = false;
    const auto version = users.line({"version"});
    return version && is_too_old(*version);
  };
  if (const auto& bundle = bundle_folder(); bundle && may_use_bundled_) {
    // Without the option, the commands that it starts would be the old git's.
    if (static const bool is_needed = needs_bundled(); is_needed)
      return {*bundle / "git", "--exec-path=" + bundle->native()};
  }
  return {"/usr/bin/env", "git"};
}

Result<bool> Git::call(const Args& args, std::string_view input, const Path& output, bool may_say_no) const {
  const TemporaryFile input_file(scratch_file());
  const TemporaryFile errors(scratch_file());
  ProcessSpec spec{.argv = program(),
                   .environment = environment_.entries(),
                   .directory = directory_,
                   .output_file = output,
                   .error_file = errors.path(),
                   .lock_file = lock_file_,
                   .timeout = git_timeout};
  for (const char* setting :
       {"core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false", "core.quotePath=false",
        "core.fsync=committed,reference", "submodule.recurse=false",
        // A large file is streamed, where git would hold it in memory several times.
        "core.bigFileThreshold=50m", "core.packedGitWindowSize=32m", "core.packedGitLimit=128m",
        // The user's `git gc` locks refs for a moment.
        "core.filesRefLockTimeout=5000", "core.packedRefsTimeout=5000", "gc.auto=0",
        "maintenance.auto=false"}) {
    spec.argv.insert(spec.argv.end(), {"-c", setting});
  }
  spec.argv.insert(spec.argv.end(), settings_.begin(), settings_.end());
  spec.argv.insert(spec.argv.end(), args.begin(), args.end());
  TGRUN_TRY(make_private_folder(scratch_));
  if (!input.empty()) {
    spec.input_file = input_file.path();
    TGRUN_TRY(write_file(input_file.path(), input));
  }

  const ProcessResult result = launcher_->run(spec, stop_);
  if (result.end == ProcessResult::End::ran && result.exit.code <= (may_say_no ? 1 : 0))
    return result.exit.code == 0;
  return cannot_go_on(fmt::format("git {} failed: {}", args.front(), cause_of(result, errors.path())));
}

Result<Git::Answer> Git::read_call(const Args& args, std::string_view input, bool may_say_no) const {
  const TemporaryFile output(scratch_file());
  const bool yes = TGRUN_TRY(call(args, input, output.path(), may_say_no));
  if (!path_exists(output.path())) return Answer{yes};
  return Answer{yes, TGRUN_TRY(read_file(output.path()))};
}

Result<std::string> Git::run(const Args& args, std::string_view input) const {
  return TGRUN_TRY(read_call(args, input, false)).text;
}

Result<std::string> Git::line(const Args& args, std::string_view input) const {
  std::string text = TGRUN_TRY(run(args, input));
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

Result<Git::Answer> Git::ask(const Args& args, std::string_view input) const {
  return read_call(args, input, true);
}

Result<> Git::run_into(const Path& file, const Args& args) const {
  TGRUN_TRY(make_private_folder(file.parent_path()));
  TGRUN_TRY(write_file(file, ""));
  TGRUN_TRY(call(args, {}, file, false));
  return {};
}

Result<std::string> Git::version() const {
  std::string version = TGRUN_TRY(line({"version"}));
  if (!is_too_old(version)) return version;
  return bad_input(
      fmt::format("{} is too old for tgrun. Install git 2.38 or newer, or use tgrun's portable "
                  "archive, which works with an older git.",
                  version));
}

std::string each_with_a_zero(const std::vector<std::string>& paths) {
  std::string text;
  for (const std::string& path : paths) text.append(path).push_back('\0');
  return text;
}

std::string quoted_for_git(std::string_view text) {
  return '"' + replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n") + '"';
}

Result<> make_git_dir(const Path& git_dir, std::string_view object_format, std::string_view more_config) {
  for (const char* folder : {"objects/info", "refs", "info"})
    TGRUN_TRY(make_private_folder(git_dir / folder));
  TGRUN_TRY(write_file(git_dir / "config",
                       fmt::format("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {}\n{}",
                                   object_format, more_config)));
  return write_file(git_dir / "HEAD", "ref: refs/heads/tgrun\n");
}

}  // namespace tgrun
