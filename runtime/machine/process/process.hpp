#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "messages/ids.hpp"
#include "messages/plan.hpp"
#include "messages/step_result.hpp"

namespace tgrun {

[[nodiscard]] inline std::vector<std::string> shell_command(std::string script) {
  return {"/bin/sh", "-c", std::move(script)};
}

/// What makes a process a job, for a launcher that has a cluster.
struct ClusterJob {
  std::string name;  ///< No other of the run has it.
  Resources resources;
  std::function<void(std::string node, std::string job)>
      on_start;  ///< Called before the launcher's `done`, if at all.
};

/// A process to run, with everything that it starts.
struct ProcessSpec {
  std::vector<std::string> argv;  ///< The first is a path; /usr/bin/env searches PATH.
  std::vector<std::string> environment;
  std::string directory;
  std::string input_file;   ///< Empty for /dev/null.
  std::string output_file;  ///< Made at the first byte.
  std::string error_file;   ///< Likewise. If empty, standard error joins standard output.
  std::string lock_file;    ///< If named, held shared for as long as any of the processes lives.
  std::optional<Duration> timeout;
  /// Give it a file to print to and not a pipe, which some programs leave unflushed when they exit.
  bool spools_output = false;
  std::vector<std::string> secrets;          ///< Texts to keep out of the output files.
  std::vector<std::string> cleanup_command;  ///< The keeper runs it if the engine dies meanwhile.
  std::optional<ClusterJob> job;
};

struct ProcessResult {
  enum class End : std::uint8_t {
    ran,          ///< `exit` says how it went.
    stopped,      ///< On request, or because the machine is going down.
    mishap,       ///< It could not be started or kept; `cause` says why.
    output_lost,  ///< Its output could not be stored; `cause` says why.
  };

  End end = End::ran;
  Exit exit;
  std::string cause;
  std::uint64_t output_bytes = 0;
  std::uint64_t error_bytes = 0;
};

}  // namespace tgrun
