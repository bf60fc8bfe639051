#pragma once

#include <memory>
#include <optional>
#include <string>

#include "messages/error.hpp"
#include "runtime/assist/forge/forge.hpp"
#include "runtime/assist/forge/user_programs.hpp"
#include "runtime/machine/workspace/git.hpp"

namespace tgrun {

/// Which of the user's remotes a branch is pushed to, and which has the repository that it is proposed to.
struct Route {
  struct Wish {
    std::string users_branch;  ///< Whose git settings count.
    std::string push_remote;
    std::string target_remote;
  };

  std::unique_ptr<Forge> forge;
  std::string push_remote;
  std::string target_remote;
  Forge::Head head;

  /// It goes where git would push, or to the user's fork of that if they may not. A fork's branch is proposed
  /// to its parent only if that is a remote too. The branch is left for the caller to name.
  [[nodiscard]] static Result<Route> find(const Git& git, const UserPrograms& programs, const Wish& wish);

  /// The open request of its branch, or else the latest.
  [[nodiscard]] Result<std::optional<Forge::Request>> request() const;
};

}  // namespace tgrun
