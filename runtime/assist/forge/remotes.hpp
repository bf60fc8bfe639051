#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "messages/error.hpp"
#include "runtime/assist/forge/user_programs.hpp"
#include "runtime/machine/workspace/git.hpp"

namespace tgrun {

/// A repository on some host.
struct RepositoryAddress {
  std::string host;  ///< In lower case. A web address keeps a port that it names.
  std::string path;  ///< `owner/name`; on GitLab there may be more groups.
  bool is_ssh = false;

  [[nodiscard]] bool is(std::string_view other_host, std::string_view other_path) const;
};

/// Reads `https://host/path.git`, `ssh://git@host:22/path` or `git@host:path`. A folder is no address.
[[nodiscard]] std::optional<RepositoryAddress> parse_repository_address(std::string_view url);

struct Remote {
  std::string name;
  std::optional<RepositoryAddress> fetches_from;
  std::optional<RepositoryAddress> pushes_to;
};

/// The user's remotes. The first is where git would push `branch`, which may be empty.
[[nodiscard]] Result<std::vector<Remote>> list_remotes(const Git& git, const UserPrograms& programs,
                                                       const std::string& branch);

/// A value of the user's git config; empty if it is not set.
[[nodiscard]] Result<std::string> git_setting(const Git& git, const std::string& key);

}  // namespace tgrun
