#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tgrun {

/// Refuses gate commands that no check has a reason to run. It is a seat belt against a careless plan: it
/// reads a command's words, and cannot see into a script or a variable. The sandbox is the boundary.
struct CommandPolicy {
  // Each entry is the first words of a command, such as "git push". `allow` outranks all else.
  std::vector<std::string> deny;
  std::vector<std::string> allow;

  /// What the script would do that is refused; empty if nothing.
  [[nodiscard]] std::string objection_to(std::string_view script) const;
};

}  // namespace tgrun
