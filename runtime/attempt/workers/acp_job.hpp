#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/attempt/workers/worker.hpp"
#include "runtime/machine/process/command_policy.hpp"

namespace tgrun {

/// What the engine tells its client of the Agent Client Protocol, which runs in the step's sandbox.
struct AcpJob {
  std::string command;   ///< For /bin/sh. It starts the agent.
  std::string folder;    ///< Where the agent and its session start.
  std::string preamble;  ///< It goes before the prompt.
  Abilities can;
  bool searches_web = false;
  CommandPolicy policy;
  std::vector<GrantedServer> servers;
  std::string modes;  ///< With a space between them. The first that the agent offers is taken.
  std::string model;
  std::string effort;
  bool has_key = false;     ///< So the agent may be told to log in with it.
  std::string meta = "{}";  ///< The `_meta` of `session/new`, as JSON.

  [[nodiscard]] std::string json() const;
  [[nodiscard]] static Result<AcpJob> read(const Path& file);
};

}  // namespace tgrun
