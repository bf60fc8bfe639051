#pragma once

#include <string>
#include <utility>
#include <vector>

#include "messages/error.hpp"
#include "runtime/assist/forge/user_programs.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// A branch on one of the user's remotes.
class RemoteBranch {
 public:
  RemoteBranch(const Repository& repository, const UserPrograms& programs, std::string remote,
               std::string name)
      : repository_(&repository), programs_(&programs), remote_(std::move(remote)), name_(std::move(name)) {}

  /// As the user's git knows it after a fetch: `origin/main`.
  [[nodiscard]] std::string label() const { return remote_ + '/' + name_; }

  /// Its commit, which is then in the user's repository under `label`. Empty if there is no such branch.
  [[nodiscard]] Result<std::string> fetch() const;
  /// The same at the address that the remote pushes to, which may be another.
  [[nodiscard]] Result<std::string> fetch_as_pushed() const;
  /// Fails unless the branch is still at `expected`. The user's `pre-push` hook runs, which Git LFS needs.
  [[nodiscard]] Result<> push(const std::string& commit, const std::string& expected) const;

 private:
  [[nodiscard]] Result<std::string> fetch_from(const std::string& source) const;
  [[nodiscard]] Result<std::string> git(std::vector<std::string> words) const;

  const Repository* repository_;
  const UserPrograms* programs_;
  std::string remote_;
  std::string name_;
};

}  // namespace tgrun
