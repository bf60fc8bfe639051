#pragma once

#include <mutex>
#include <optional>

#include "runtime/store/run_folder.hpp"
#include "runtime/workspace/git.hpp"
#include "runtime/workspace/workspace.hpp"

namespace tgrun {

/// Checkpoints of a shared working directory, as trees in a repository inside the run's folder. The user's
/// own repository is never written to, and need not exist. What it or a .gitignore file ignores is left out.
class ShadowGit final : public Workspace {
 public:
  struct Limits {
    std::size_t files = 50'000;
    std::uintmax_t bytes = std::uintmax_t{512} << 20;
  };

  ShadowGit(Launcher& launcher, const RunFolder& folder, const Path& workdir, Limits limits);

  Result<std::string> checkpoint(const StopTokens& stop) override;
  Result<std::string> changes_since(const std::string& checkpoint, const StopTokens& stop) override;
  Result<std::string> save_before_restoring(const std::string& checkpoint) override;
  Result<std::vector<std::string>> restore(const std::string& checkpoint, const std::string& saved) override;

 private:
  [[nodiscard]] Result<> prepare(const StopTokens& stop) const;
  [[nodiscard]] Result<> check_size(const Git& git);
  [[nodiscard]] Result<std::string> snapshot(const StopTokens& stop,
                                             std::string_view ignored_but_wanted = {});
  [[nodiscard]] Result<> save_modes(const std::string& tree) const;
  void restore_modes(const std::string& tree) const;
  void remove_with_empty_parents(const Path& relative) const;

  Path git_dir_;
  Path workdir_;
  Git users_git_;
  Git git_;
  Limits limits_;
  std::mutex mutex_;
  std::optional<Error> too_large_;
};

}  // namespace tgrun
