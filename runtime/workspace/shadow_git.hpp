#pragma once

#include <mutex>
#include <optional>

#include "runtime/store/run_folder.hpp"
#include "runtime/workspace/git.hpp"
#include "runtime/workspace/workspace.hpp"

namespace tgrun {

/// Checkpoints of a shared working directory, as trees in a repository inside the run's folder. The user's
/// own repository is never written to, and need not exist. What .gitignore files ignore is left out.
class ShadowGit final : public Workspace {
 public:
  struct Limits {
    std::size_t files = 50'000;
    std::uintmax_t bytes = std::uintmax_t{512} << 20;
  };

  ShadowGit(Launcher& launcher, const RunFolder& folder, const Path& workdir, Limits limits);

  Result<std::string> checkpoint(const StopTokens& stop) override;
  Result<std::string> changes_since(const std::string& checkpoint, const StopTokens& stop) override;
  Result<> restore(const std::string& checkpoint, const std::string& current) override;

 private:
  [[nodiscard]] Result<> prepare() const;
  [[nodiscard]] Result<> check_size(const StopTokens& stop);
  [[nodiscard]] Result<std::string> snapshot(const StopTokens& stop);
  [[nodiscard]] Result<std::string> output_of(const Git::Call& call, const StopTokens& stop) const;
  void remove_with_empty_parents(const Path& relative) const;

  Git git_;
  Limits limits_;
  std::mutex mutex_;
  std::optional<Error> too_large_;
};

}  // namespace tgrun
