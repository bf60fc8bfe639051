#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tgrun {

/// One simple command of a script, with its quotes removed and nothing expanded.
struct SimpleCommand {
  std::vector<std::string> words;
  std::vector<std::string> written_files;  ///< The targets of its `>` redirections.
  std::vector<std::string> substitutions;  ///< The scripts inside its `$(...)`, `<(...)` and backquotes.
  bool reads_pipe = false;
  bool defines_function = false;
};

/// Splits a script as sh would, as far as a policy needs it. Comments and here-documents are left out.
[[nodiscard]] std::vector<SimpleCommand> split_commands(std::string_view script);

}  // namespace tgrun
