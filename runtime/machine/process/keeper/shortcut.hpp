#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/machine/process/process.hpp"

namespace tgrun::keeper {

/// A program that `sh -c` or `env` would only look up and start, which takes as long as the program's own
/// start.
struct Shortcut {
  std::string program;
  std::vector<std::string> argv;
};

/// Nothing wherever the go-between might do anything else, or would complain: it is then started after all.
[[nodiscard]] std::optional<Shortcut> shortcut_for(const ProcessSpec& spec);

}  // namespace tgrun::keeper
