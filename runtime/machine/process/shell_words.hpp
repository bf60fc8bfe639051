#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/text/words.hpp"

namespace tgrun {

/// One simple command of a script, with its quotes removed and nothing expanded.
struct SimpleCommand {
  /// How the command before it has to have ended.
  enum class RunsIf : std::uint8_t { always, succeeded, failed };

  std::vector<std::string> words;
  std::vector<std::string> written_files;  ///< The targets of its `>` redirections.
  std::vector<std::string> substitutions;  ///< The scripts inside its `$(...)`, `<(...)` and backquotes.
  RunsIf runs_if = RunsIf::always;
  bool reads_pipe = false;
  bool defines_function = false;
};

/// Splits a script as sh would, as far as a policy needs it. Comments and here-documents are left out.
[[nodiscard]] std::vector<SimpleCommand> split_commands(std::string_view script);

/// The files that a script runs by their paths, itself or through an interpreter, as in `./a.sh && python3
/// b.py`.
[[nodiscard]] std::vector<std::string> files_run_by(std::string_view script);

/// Whether the word names a shell or the interpreter of a scripting language.
[[nodiscard]] bool is_interpreter(std::string_view word);

}  // namespace tgrun
