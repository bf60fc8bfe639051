#pragma once

#include <string>
#include <vector>

#include "runtime/base/io/file.hpp"
#include "runtime/machine/process/environment.hpp"
#include "runtime/machine/process/launcher.hpp"

namespace tgrun {

/// Calls git through the launcher, so that it ends with the engine like any step. No call runs a hook or a
/// file monitor, or sees a GIT_ variable that says where a repository is. A value: each `with` gives a
/// changed copy.
class Git {
 public:
  using Args = std::vector<std::string>;

  struct Answer {
    bool yes = true;  ///< False for status 1, with which some commands say "no" or "not all".
    std::string text;
  };

  /// `scratch` is a folder for what git prints. `lock_file` is as in ProcessSpec.
  Git(Launcher& launcher, Path scratch, Path lock_file);

  /// In the user's own checkout, under the user's own settings.
  [[nodiscard]] Git as_user_in(const Path& directory) const;

  /// In a repository of the engine's, under nobody's settings.
  [[nodiscard]] Git in_private(const Path& git_dir) const;

  [[nodiscard]] Git with_tree(const Path& work_tree) const;
  [[nodiscard]] Git with(const std::string& variable, std::string value) const;
  [[nodiscard]] Git with_setting(const std::string& key, const std::string& value) const;
  [[nodiscard]] Git until(StopTokens stop) const;

  [[nodiscard]] Result<std::string> run(const Args& args, std::string_view input = {}) const;

  /// The output without its line feed, such as an object's id.
  [[nodiscard]] Result<std::string> line(const Args& args, std::string_view input = {}) const;

  [[nodiscard]] Result<Answer> ask(const Args& args, std::string_view input = {}) const;

  /// For output of any size.
  [[nodiscard]] Result<> run_into(const Path& file, const Args& args) const;

  /// What `git version` says. An error, with the way out, if that git is too old for tgrun.
  [[nodiscard]] Result<std::string> version() const;

  [[nodiscard]] Launcher& launcher() const { return *launcher_; }

  /// Where a git that is `in_private` puts new objects.
  [[nodiscard]] Path object_folder() const;
  /// A name in the scratch folder that no other call has.
  [[nodiscard]] Path scratch_file() const;

 private:
  [[nodiscard]] Args program() const;
  [[nodiscard]] Result<bool> call(const Args& args, std::string_view input, const Path& output,
                                  bool may_say_no) const;
  [[nodiscard]] Result<Answer> read_call(const Args& args, std::string_view input, bool may_say_no) const;

  Launcher* launcher_;
  Path scratch_;
  Path lock_file_;
  Path directory_ = "/";
  Environment environment_;
  Args settings_;
  StopTokens stop_;
  bool may_use_bundled_ = true;
};

/// The paths as git reads them under -z.
[[nodiscard]] std::string each_with_a_zero(const std::vector<std::string>& paths);

/// For a value in a config file, a pattern of attributes, or a path on a line of its own.
[[nodiscard]] std::string quoted_for_git(std::string_view text);

/// Makes the folder a git repository by hand, which also mends whatever a kill left half made.
[[nodiscard]] Result<> make_git_dir(const Path& git_dir, std::string_view object_format = "sha1",
                                    std::string_view more_config = {});

}  // namespace tgrun
