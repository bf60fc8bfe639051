#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {

/// How a repository's people write their commits. What its history leaves open stays as it was written.
struct CommitStyle {
  enum class Prefix : std::uint8_t {
    none,
    type,     ///< `fix(parser): …`, as in Conventional Commits.
    area,     ///< `parser: …`
    brackets  ///< `[parser] …`
  };

  std::optional<Prefix> prefix;
  std::optional<bool> is_capitalised;
  bool has_full_stop = false;
  std::set<std::string> areas;
  std::string sign_off;  ///< The user's trailer, if most commits have one.

  /// From the latest commits that people have made, up to `commit`.
  [[nodiscard]] static Result<CommitStyle> read(const Repository& repository, const std::string& commit);
  [[nodiscard]] static CommitStyle of_subjects(const std::vector<std::string>& subjects);

  /// The subject of a change to these paths, as those people would write it.
  [[nodiscard]] std::string restyle(std::string_view subject, const std::vector<std::string>& paths) const;
};

/// Whether it has a type, or starts with a verb of change in the imperative.
[[nodiscard]] bool reads_as_subject(std::string_view line);

/// Whether it tells of a mend to work that came just before it, or of nothing.
[[nodiscard]] bool reads_as_follow_up(std::string_view subject);

}  // namespace tgrun
