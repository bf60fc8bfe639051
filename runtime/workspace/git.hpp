#pragma once

#include <string>
#include <vector>

#include "runtime/io/file.hpp"
#include "runtime/process/launcher.hpp"

namespace tgrun {

/// Runs git on one repository and work tree, with none of the user's settings, hooks or GIT_ variables.
/// It goes through the launcher, so it ends with the engine like any step. One call at a time.
class Git {
 public:
  struct Call {
    std::vector<std::string> args;
    std::string input;
    int highest_good_status = 0;
  };

  Git(Launcher& launcher, Path git_dir, Path work_tree, Path lock_file);

  [[nodiscard]] const Path& git_dir() const { return git_dir_; }
  [[nodiscard]] const Path& work_tree() const { return work_tree_; }

  /// The file that holds what git printed, until the next call.
  [[nodiscard]] Result<Path> run(const Call& call, const StopTokens& stop) const;

 private:
  Launcher* launcher_;
  Path git_dir_;
  Path work_tree_;
  Path lock_file_;
};

}  // namespace tgrun
